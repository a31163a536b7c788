// A plug-in for clang-tidy 19, which otherwise matches every check against all of the libraries'
// headers and then drops what it finds there. That is four fifths of its time.
#include <clang-tidy/ClangTidyCheck.h>
#include <clang-tidy/ClangTidyModule.h>
#include <clang-tidy/ClangTidyModuleRegistry.h>

namespace {

using clang::ast_matchers::MatchFinder;

// The translation unit is matched before anything in it is visited.
struct OwnCodeOnly : clang::tidy::ClangTidyCheck {
  using ClangTidyCheck::ClangTidyCheck;

  void registerMatchers(MatchFinder* finder) override {
    finder->addMatcher(clang::ast_matchers::translationUnitDecl(), this);
  }

  void check(const MatchFinder::MatchResult& match) override {
    std::vector<clang::Decl*> own;
    for (auto* declaration : match.Context->getTranslationUnitDecl()->decls()) {
      const auto place = match.SourceManager->getExpansionLoc(declaration->getLocation());
      if (place.isValid() && !match.SourceManager->isInSystemHeader(place))
        own.push_back(declaration);
    }
    match.Context->setTraversalScope(own);
  }
};

struct Module : clang::tidy::ClangTidyModule {
  void addCheckFactories(clang::tidy::ClangTidyCheckFactories& factories) override {
    factories.registerCheck<OwnCodeOnly>("tuner-own-code-only");
  }
};

const clang::tidy::ClangTidyModuleRegistry::Add<Module> registration("tuner", "");

}  // namespace
