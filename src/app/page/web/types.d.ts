// What the server sends, and what the page makes of it.

export type Point = [number, number];
/** These are the left, top, right and bottom edges. */
export type Box = [number, number, number, number];
export type Place = { lat: number; lon: number };
export type Polygons = Place[][][];

export type Verdict = "confirmed" | "dismissed" | "unreviewed";
export type Reason = "not-a-person" | "one-of-ours" | "animal";
export type FieldState = "none" | "team-sent" | "checked-on-foot" | "subject-found" | "clue";
export type Signature = { id: string; name: string };
export type Said = { verdict?: Verdict | null; reason?: Reason | null; note?: string | null; field_state?: FieldState | null; team?: string | null; seen?: number };
export type Change = Said & { reviewer: Signature; serial?: number | null };
export type Statement = Change & { given_s: number; reopening: "found-again" | "cleared" | null };
export type Judgement = { verdict: Verdict; note: string; field_state: FieldState; team: string; is_reopened: boolean; standing: Change[]; history: Statement[] };
export type Judgements = Record<string, Record<number, Judgement | undefined> | undefined>;

export type Pictured = { uid: string; sighting_id: number; picture?: "awaited" | "thumbnail" | "larger"; picture_encounter?: number | null; has_preview?: boolean };
export type ListedAlert = Pictured & {
  id: number;
  rank: number;
  title: string;
  pin: string;
  lat: number | null;
  lon: number | null;
  radius_m: number | null;
  position: string | null;
  position_note: string;
  peak: number;
  sightings: number;
  encounters: number;
  version: number;
  frame: string;
  taken: string | null;
  remarks: string;
  boxes: [Box, Box] | null;
  is_added: boolean;
  is_new: boolean;
  is_near_launch: boolean;
  dismissed_before: (Pictured & { title: string; note: string }) | null;
};
export type Alert = ListedAlert & Judgement & { key: string; order: number; myNote: string };
export type Sighting = { id: number; encounter: number; frame_id: number; frame: string; peak: number; box: Box; crop_box: Box | null; video_time_s: number | null };
export type Spot = { uid: string; frame_id: number; box: Box };
export type SpotView = Spot & { frame: string; taken_s: number | null; is_detected: boolean; found_by: "sighting" | "content" | "position"; up: Point | null };
export type Frame = { uid: string; id: number; name: string; taken_s: number | null; seen: Place[] | null; looked_through_by: string | null };
export type FrameBox = { box: Box; peak: number; alert_id: number | null };

export type Colours = { fixed: string[]; added: string[]; is_thermal: boolean };
export type Finding = { part: string; grade: "good" | "doubtful" | "failed"; words: string };
export type Aircraft = {
  system: number;
  heard_s_ago: number;
  is_silent: boolean;
  has_ended: boolean;
  troubles: string[];
  place: Place | null;
  above_launch_m: number | null;
  fps: number | null;
  frames_searched: number;
  frames_skipped: number;
  alerts_waiting: number;
  alerts_held: number;
  colours: Colours | null;
  colour_wishes: { name: string; is_wanted: boolean }[];
  check: { findings: Finding[]; jpeg_base64: string; age_s: number } | null;
  awaits_check: boolean;
};
export type Stream = { is_running: boolean; addresses: string[]; frames_searched: number; frames_skipped: number; fps: number | null; behind_s: number; troubles: string[] };
export type Live = { has_radio: boolean; aircraft: Aircraft[]; warnings: string[]; asked_for: [string, number][]; refused: [string, number][]; stream?: Stream };

export type JobKind = "scan" | "log" | "stream" | "radio" | "terrain" | "basemap" | "placing";
export type ScanSummary = { files: number; whole_files: number; alerts: number; new_alerts: number; elapsed_s: number; flights: string[]; unsearched: string[]; doubts: string[] };
export type Job = {
  kind: JobKind;
  state: "running" | "stopped" | "done" | "incomplete" | "failed";
  share: number | null;
  doing: string;
  summary: ScanSummary | null;
  outcomes: string[];
  flights_away: string[];
  failure: string | null;
  warnings: string[];
};
export type Visit = Signature & { at: string };
export type Changes = { progress: number; map_progress: number; judgements: Judgements | null; live: Live | null; others: Visit[]; jobs: Job[]; is_operator: boolean; has_home: boolean };

export type Marker = Place & { name: string };
export type Notation = "degrees" | "minutes" | "utm" | "mgrs";
export type FlightState = "done" | "unfinished" | "running";
export type Flight = {
  uid: string;
  letter: string;
  kind: "scan" | "flight" | "received";
  state: FlightState;
  first_s: number;
  last_s: number | null;
  frames: number;
  unplaced_frames: number;
  level_frames: number;
  heights_m: Point | null;
  launch: Place | null;
};
export type Mission = {
  names: string[];
  particulars: { incident: string; pilot: string; notation: Notation };
  areas: { name: string; cover_factor: number | null; has_terrain: boolean }[];
  markers: Marker[];
  launch: Place | null;
  flights: Flight[];
  has_terrain: boolean;
  terrain_trouble: string | null;
  colours: string[];
  aircraft: string[];
  flown_with: { aircraft: string | null; is_thermal: boolean } | null;
};
export type Entry = { path: string; name: string; is_file: boolean; is_mission: boolean; is_card: boolean };
export type Home = { folder: string; dropped: Entry[]; missions: (Entry & { summary: { flights: number; state: FlightState | null; last_flown_s: number | null } | null })[] };

export type Region = { area_m2: number; polygons: Polygons };
export type AreaCoverage = { name: string; area_ha: number; searched_ha: number; pod: number; pod_with_cover: number | null };
export type Coverage = {
  pictures: { uid: string; id: number; corners: Place[] }[];
  bands: { low: number; high: number; polygons: Polygons }[];
  outlines: Polygons[];
  report: { coverage: Record<"searched" | "coarse" | "gaps", Region>; areas: AreaCoverage[]; has_areas: boolean; assumptions: string[]; tracks: Place[][]; warnings: string[] };
  basemap: { min_zoom: number; max_zoom: number; attribution: string | null } | null;
  has_terrain: boolean;
  terrain_credit: string | null;
  layers: number;
};
export type GridLine = { label: string; is_upright: boolean; places: Place[] };
export type Route = { colour: string; number: number; places: Place[] };

/** The map is waiting for a place, or with `name` for the corners of an outline. */
export type Picking = { words: string; name?: string; isLine?: boolean; corners: Place[]; take: (places: Place[], name: string) => Promise<unknown> };
export type View = "home" | "prepare" | "plan" | "search" | "live" | "review" | "map" | "sweep" | "debrief";
