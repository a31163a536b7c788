#include "tools/app/workload/workload_file.hpp"

#include "kernels/clblast/calls/forms.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/results.hpp"

using namespace tests;

namespace {

struct Reading : Results {
  std::string read(const std::string& content) const {
    std::string text;
    for (const auto& call :
         tuner::app::read_workload(write("calls.csv", content), tuner::Precision::f32).calls) {
      const auto what =
          call.obstacle.empty() ? tuner::kernels::calls::describe_call(call.shape) : call.obstacle;
      text += fmt::format("{}× {} {};", call.count, number(call.precision), what);
    }
    return text;
  }
};

}  // namespace

TEST_CASE_METHOD(Reading, "However a file was saved, it gives the same calls") {
  const std::string content = GENERATE(
      "routine,precision,layout,trans_a,trans_b,m,n,k\ngemm,32,col,N,T,1,2,3\ngemm,32,col,N,N,4,5,"
      "6\n",
      "m;n;k;trans_b\r\n1;2;3;t\r\n;;;\r\n\r\n4;5;6;\r\n",
      "\xEF\xBB\xBFK\tN\tM\tTransB\n3\t2\t1\tYes\n6\t5\t4\tno",
      "Shapes of m, n and k\n\n\"M\",\"N\",\"K\",\"Trans B\",note\n1.0,2,3,T,\"one,\ntwo\"\n# "
      "none\n 4 , 5 , 6\n",
      "sep=;\rRoutine;m;n;k;trans_b\rSGEMM;1;2;3;T\rRoutine;m;n;k;trans_b\rGemm;4;5;6,0;N\r",
      "m,n,k,trans_b\n1.0E+00,2,3,112.0\n4,5,6,111.0\n",
      "m   n  k  trans_b\n1   2  3  T\n4   5  6  N\n");
  CHECK(read(content) == "1× 32 gemm m=1 n=2 k=3 trans_b=T;1× 32 gemm m=4 n=5 k=6;");
}

TEST_CASE_METHOD(Reading, "Rows that get the same set are one call") {
  CHECK(read("m,n,k,offset_a,count,beta_zero\n1,2,3,8,2,1\n1,2,3,16,1.5,0\n1,2,3,0,1,1\n7,7,7,0,0,"
             "1") == "3.5× 32 gemm m=1 n=2 k=3 offset_a=8;1× 32 gemm m=1 n=2 k=3;");
  CHECK(
      read("routine,m,n,k,batch,lda\ndaxpy,,9,,,\ngemm,1,2,3,4,\ngemm,8,8,8,,4") ==
      "1× 64 axpy n=9;1× 32 gemmstridedbatched m=1 n=2 k=3 batch=4;1× 32 lda must be at least 8;");
}

TEST_CASE_METHOD(Reading, "Other libraries' columns give the call that they describe") {
  using Case = std::pair<std::string, std::string>;
  const auto [content, call] = GENERATE(
      Case("m,n,k,a_t,b_t,precision\n4,5,6,true,false,half", "16 gemm m=4 n=5 k=6 trans_a=T"),
      Case("m;n;k;layout;transA;transB;offa;alpha;beta;ms_1\n2K;5;6;101;111;112;8;2.00;2.00;0.1",
           "32 gemm m=2048 n=5 k=6 beta_zero=0 layout=row offset_a=8 trans_b=T"),
      Case("M,N,K,bias,dtype,out_dtype\n4,5,6,False,torch.float64,torch.float64",
           "64 gemm m=4 n=5 k=6"),
      Case("m,n,k,trans,precision,type\n4,5,6,NT,complex64,training",
           "3232 gemm m=4 n=5 k=6 trans_b=T"),
      Case("function,M,N,K,batch_count,stride_a,beta\nrocblas_dgemm_strided_batched,4,5,6,3,64,0",
           "64 gemmstridedbatched m=4 n=5 k=6 batch=3 stride_a=64"),
      Case("func,opA,m,n,k,Atype,computeType\n"
           "cublasGemmEx,CUBLAS_OP_C,4,5,6,CUDA_C_64F,CUBLAS_COMPUTE_64F",
           "6464 gemm m=4 n=5 k=6 trans_a=C"),
      Case("[0]:transA,grouped_gemm,m,n,k,ldc,ldd,a_type,compute_type,activation_type,us\n"
           "  T,0,4,5,6,4,4,f64_r,f64_r,none, 1.5\n"
           "[1]:transA,grouped_gemm,m,n,k,ldc,ldd,a_type,compute_type,activation_type,us\n",
           "64 gemm m=4 n=5 k=6 trans_a=T"));
  CHECK(read(content) == "1× " + call + ";");
}

TEST_CASE_METHOD(Reading, "A call that CLBlast cannot make is left alone, with the cause") {
  using Case = std::pair<std::string, std::string>;
  const auto [content, cause] =
      GENERATE(Case("m,n,k,a_type,c_type\n4,5,6,f16_r,f32_r", "a_type f16_r and c_type f32_r"),
               Case("m,n,k,dtype,compute_type\n4,5,6,half,f32_r", "cannot mix types"),
               Case("m,n,k,dtype\n4,5,6,torch.bfloat16", "no routines for torch.bfloat16"),
               Case("m,n,k,precision\n4,5,6,int8", "no routines for int8"),
               Case("m,n,k,bias\n4,5,6,True", "bias=True"),
               Case("m,n,k,ldc,ldd\n4,5,6,4,8", "ldd is not ldc"),
               Case("routine,m,n,batch\ngemv,4,5,2", "batches of gemv"));
  CHECK_THAT(read(content), has(cause));
  CHECK(read("m,n,k,bias\n4,5,6,1\n4,5,6,0") ==
        "1× 32 CLBlast has no routine with bias=1;1× 32 gemm m=4 n=5 k=6;");
}

TEST_CASE_METHOD(Reading, "A bad file is refused with the place and the cause") {
  using Case = std::pair<std::string, std::string>;
  const auto [content, cause] = GENERATE(
      Case("", "no header"), Case("1,2,3\n", "no header"),
      Case("m,n\n1,2", "line 2: gemm needs a value for k"),
      Case("m,n,k\n\n1,2,0", "line 3: k must be"), Case("m,n,k\n1,024,2,3", "4 cells"),
      Case("m;n;k\n1.000;2;3", "'1.000'"), Case("m;n;k;count\n1;2;3;1,000", "thousands"),
      Case("m,n,k,M\n1,2,3,4", "twice"), Case("m,n,k\n1;2;3", "line 2"),
      Case("routine,m,n,k\ngemn,1,2,3", "no routine"), Case("m,n,k,layout\n1,2,3,c", "row, col"),
      Case("m,n,k,transpose_lhs\n1,2,3,1", "'transpose_lhs' seems to bear"),
      Case("B,M,N,K\n8,1,2,3", "'B' seems to bear"),
      Case("m,n,k,format\n1,2,3,fp16", "'format' holds 'fp16'"),
      Case("m,n,k,mode\n1,2,3,TN", "'mode' holds 'TN'"),
      Case("m,n,k,dtype\n1,2,3,quad", "dtype must be"),
      Case("m,n,k,trans\n1,2,3,T", "both transposes"),
      Case("bench --transposeA N -m 4 -n 5 -k 6", "no table with the columns m, n and k"),
      Case("m,n,k\n1,2,3\n#REF!,2,3", "line 3: m must be"), Case("m,n,k\n1.2E+06,2,3", "m must be"),
      Case("4,5,6,N,N", "no header"), Case("routine,precision,n\nsaxpy,64,1", "contradicts"),
      Case(std::string("\xFF\xFEm\0,\0n\0", 8), "UTF-16"));
  const auto outcome = run("tune --workload", {write("calls.csv", content)});
  CHECK(outcome.status == 2);
  CHECK_THAT(outcome.err, has("calls.csv") && has(cause));
  CHECK_FALSE(std::filesystem::exists(database));
}
