// What the page reads of the API's answers; docs/openapi.json has all fields.
declare const Chart: any;

type Value = string | number | boolean;
type Values = Record<string, Value>;
type Part = Node | string | null | false;

interface Problem { kernel: string; title?: string; precision: number | null; problem: Values }
interface OnDevice { device: string; device_id: string; device_label?: string }
interface Rates { gflops: number | null; gb_per_s: number | null }

interface Curve {
  geometric_mean: number | null; worst: number | null; worst_shape: string | null; unit: string;
  shapes: { shape: string; size: number; baseline_ms: number | null; time_ms: number; speed: number }[];
}

interface Winner extends Problem, OnDevice, Rates {
  architecture: string; host: string; driver: string;
  parameters: Values; time_ms: number | null; speedup: number | null;
  verified: boolean; verified_where_tuned: boolean; imported_from: string | null;
  warnings: string[]; run: string; clock: string; spread: Curve | null;
  limit: { share: number; bound: string; peak: number; intensity: number | null } | null;
}

interface Device { id: string; name: string; label: string; driver: string; host: string; peaks: Record<string, number> }

interface Timing extends Problem {
  run: string; started_at: string; command: string; device_id: string; driver: string;
  time_ms: number; baseline_ms: number | null;
}

interface Removal { runs: { id: string; problem: string; device: string; withdrawn: boolean }[]; trials: number }

interface Run extends Problem, OnDevice {
  id: string; started_at: string; command: string; trials: number; driver: string; imported: boolean;
}

interface Point { trial: number; at_s: number; time_ms: number }
interface Trial { sequence: number; status: string; parameters: Values; cause: string }
interface Level { value: Value; trials: number; best_ms: number; lower_ms: number; median_ms: number; upper_ms: number }
interface Effect { parameter: string; share: number | null; values: Level[] }

interface Metered { parameters: Values; time_ms: number; energy: number; energy_error: number; on_front: boolean }

interface RunPicture extends Run {
  metered: Metered[];
  baseline_ms: number | null; points: Point[]; best_so_far: Point[]; effects: Effect[];
  spread: { from_ms: number; to_ms: number; trials: number }[];
  failures: { status: string; cause: string; trials: number }[];
}

interface Case extends Rates { function: string; precision: number | null; problem: Values; column: string; time_ms: number }
interface Suite extends OnDevice { suite: string; started_at: string; cases: Case[] }

interface Job {
  id: string; state: string; device: string; request: Record<string, unknown>; submitted_at: string;
  message: string; error: string | null;
}
