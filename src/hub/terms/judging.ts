import { useMutation } from '@tanstack/react-query';
import { useEffect, useState } from 'react';
import type { Asset } from '../assets/asset.ts';
import { usePauseAfter } from '../review/pause.ts';
import { find, suggest, type Candidates, type Search } from './candidates.ts';
import { saveMark, type Verdict } from './terms.ts';

interface Mark {
  asset: Asset;
  is: Verdict;
}

type Unsaved = Mark & { error?: Error };

export interface Judging {
  grid: Candidates | undefined;
  /** The tile that the keys act on. */
  cursor: number;
  moveTo: (cursor: number) => void;
  /** Marks that are on their way, or have failed. */
  unsaved: Unsaved[];
  verdictOn: (asset: Asset) => Verdict;
  judge: (index: number, is: boolean) => void;
  undo: (() => void) | undefined;
  retry: (mark: Mark) => void;
  giveUp: (mark: Mark) => void;
  /** Replaces the grid with what a search finds, or else with suggestions. */
  load: (search?: Search) => void;
  isLoading: boolean;
  loadError: Error | null;
}

/** The grid is state and no query, since nothing but the person may replace it. */
export function useJudging(path: string): Judging {
  const [grid, setGrid] = useState<Candidates>();
  const [cursor, moveTo] = useState(0);
  const [saved, setSaved] = useState<Candidates['verdicts']>({});
  const [unsaved, setUnsaved] = useState<Unsaved[]>([]);
  const [last, setLast] = useState<Mark & { grid: Candidates; index: number }>();
  const [mayAdvance, setMayAdvance] = useState(false);
  const [advances, setAdvances] = useState(0);
  // A key that was meant for the last picture must not judge the first of a grid that came by itself.
  const isPausing = usePauseAfter(advances);
  // One request at a time: an undo follows its mark, and suggestions follow all marks before them.
  const scope = { id: `teach ${path}` };

  const loading = useMutation({
    scope,
    mutationFn: (search: Search | undefined) => (search ? find(path, search) : suggest(path)),
    onSuccess(next) {
      const known = next.assets.map(({ id }) => [id, next.verdicts[id] ?? null] as const);
      setSaved((all) => ({ ...all, ...Object.fromEntries(known) }));
      setGrid(next);
      moveTo(0);
      if (mayAdvance) setAdvances(advances + 1);
      setMayAdvance(false);
    },
  });
  const giveUp = (mark: Mark): void => setUnsaved((all) => all.filter((it) => it !== mark));
  const saving = useMutation({
    scope,
    meta: { isChange: true },
    mutationFn: ({ asset, is }: Mark) => saveMark(path, asset.id, is),
    onSuccess(_, mark) {
      setSaved((all) => ({ ...all, [mark.asset.id]: mark.is }));
      giveUp(mark);
    },
    onError: (error, mark) =>
      setUnsaved((all) => all.map((it) => (it === mark ? { ...mark, error } : it))),
  });

  function save({ asset, is }: Mark): void {
    const mark = { asset, is };
    setUnsaved((all) => [...all.filter((it) => it.asset.id !== asset.id), mark]);
    saving.mutate(mark);
  }

  function verdictOn({ id }: Asset): Verdict {
    const mark = unsaved.find(({ asset }) => asset.id === id);
    return mark ? mark.is : (saved[id] ?? null);
  }

  function judge(index: number, is: boolean): void {
    const asset = grid?.assets[index];
    if (!grid || !asset || loading.isPending || isPausing) return;
    if (verdictOn(asset) !== is) setLast({ asset, is: verdictOn(asset), grid, index });
    save({ asset, is });
    setMayAdvance(true);
    moveTo(Math.min(index + 1, grid.assets.length - 1));
  }

  /** It brings back the mark's grid too, if the next one has come since. */
  function undo(): void {
    if (!last) return;
    save(last);
    setGrid(last.grid);
    moveTo(last.index);
    setMayAdvance(false);
    setLast(undefined);
  }

  const { mutate: load } = loading;
  const isJudged =
    mayAdvance && unsaved.length === 0 && grid?.assets.every((it) => verdictOn(it) !== null);
  useEffect(() => load(undefined), [load]);
  useEffect(() => {
    if (isJudged) load(undefined);
  }, [isJudged, load]);

  return {
    grid,
    cursor,
    moveTo,
    unsaved,
    verdictOn,
    judge,
    undo: last && !loading.isPending ? undo : undefined,
    retry: save,
    giveUp,
    load,
    isLoading: loading.isPending || isPausing,
    loadError: loading.error,
  };
}
