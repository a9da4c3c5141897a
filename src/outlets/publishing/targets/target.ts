import type { Released } from '../../../assets/release/released.ts';
import { PublicFiles } from '../../public-files.ts';
import type { Services } from '../../services.ts';

export interface Publishing extends Pick<Services, 'catalog' | 'blobs' | 'config'> {
  publicFiles: PublicFiles;
  target: string;
  assetId: string;
  /**
   * What the target should have of the asset. If undefined, the asset should be removed from it.
   */
  wanted: Released | undefined;
  /**
   * The path that the asset last had. Its files may be there without a record, if the catalog was
   * restored from a copy that is older than they are.
   */
  lastPath: string | null;
  /** Throws if a newer attempt has taken over. To be called just before each change. */
  requireCurrent(): Promise<void>;
  signal: AbortSignal;
}

export type Outcome = 'changed' | 'unchanged' | 'more';

export interface Target {
  /**
   * Brings the target in line with `wanted`, from any state, and says whether that changed it. It
   * may stop part of the way with `more`, to be called again as an activity of its own.
   */
  reconcile(publishing: Publishing): Promise<Outcome>;
}
