export interface Tag {
  label: string;
  /** From 0 to 1. */
  confidence: number;
  /** `model` only when a model produced the tag. */
  source: string;
  /** The full path of the term that was scored, needed when several terms have the same name. */
  term?: string;
  /** For a local model: whether it went by the term's name, or by examples that people gave. */
  from?: 'name' | 'examples';
}

export interface Tagging {
  /** The most confident first. */
  tags: Tag[];
  description?: string;
}

/** The lowest similarity for a good match, and the lowest for any match at all. */
export interface MatchThresholds {
  good: number;
  weak: number;
}

/**
 * What a search compares pictures with: the dot product with their embeddings is the similarity.
 */
export interface PictureQuery extends MatchThresholds {
  /** The model's fingerprint. Only embeddings that have the same one can be compared. */
  model: string;
  vector: Float32Array;
}

export interface ModelStatus {
  state: 'ready' | 'preparing' | 'unavailable';
  /** While it is being prepared: a phrase that completes "The tagging model is …". */
  progress?: string;
  /** Why it is unavailable. It may hold addresses and paths, so it is for admins alone. */
  cause?: string;
}

/** The model is unavailable for now. The asset continues without tags, and is tagged later. */
export class ModelUnavailableError extends Error {
  override name = 'ModelUnavailableError';
}

export interface TaggerIdentity {
  model: string;
  /** For a service, it changes with whatever could change the tags. For a local model, it is the fingerprint. */
  recipe: string;
}

export interface Tagger {
  readonly status: ModelStatus;
  /** Loads the model if need be. Throws `ModelUnavailableError`; a later call tries again. */
  ready(signal?: AbortSignal): Promise<TaggerIdentity>;
  /** Throws as `ready` does, and `PermanentError` for bytes that are not a picture. */
  tag(jpegOrWebp: Buffer, signal?: AbortSignal): Promise<Tagging>;
  close(): Promise<void>;
}
