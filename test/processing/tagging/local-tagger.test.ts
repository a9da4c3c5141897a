import { execFileSync } from 'node:child_process';
import { cpSync, mkdirSync, readdirSync, symlinkSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { describe, expect, test } from '@jest/globals';
import { PermanentError } from '../../../src/platform/errors.ts';
import { installedFile } from '../../../src/platform/installation.ts';
import { ProcessPool } from '../../../src/platform/isolation/process-pool.ts';
import {
  createTagger,
  taggingConfigSchema,
} from '../../../src/processing/tagging/create-tagger.ts';
import { ModelUnavailableError } from '../../../src/processing/tagging/tagger.ts';
import { scratchFolder } from '../../support/scratch.ts';
import { writeFiles, writeStandInModel } from '../../support/stand-in-model.ts';
import { until } from '../../support/until.ts';
import { COLOURS, labelsFor, openTagger, plain, taxonomyOf } from './taggers.ts';

const model = writeStandInModel(scratchFolder());

describe('a local model', () => {
  test('scores pictures against the taxonomy: one tag, several or none', async () => {
    const { tagger } = openTagger({ model });
    const { tags } = await tagger.tag(await plain('#c83232').jpeg().toBuffer());

    expect(tags).toMatchObject([{ label: 'Red', term: 'Colours > Red', source: 'model' }]);
    expect(tags[0].confidence).toBeGreaterThan(0.9);
    expect(await labelsFor(tagger, '#00ff00')).toEqual(['Green']);
    expect((await labelsFor(tagger, '#ffff00')).sort()).toEqual(['Green', 'Red']);
    for (const grey of ['#000', '#808182', '#fff']) {
      expect(await labelsFor(tagger, grey)).toEqual([]);
    }
  });

  test('takes transparency as white, a thin strip and one pixel; refuses what is no picture', async () => {
    const { tagger } = openTagger({ model });
    const tagsOf = async (image) => (await tagger.tag(await image.toBuffer())).tags;

    expect(await tagsOf(plain('#ff000000').webp({ exact: true }))).toEqual([]);
    expect(await tagsOf(plain('blue').greyscale().toColourspace('b-w').jpeg())).toEqual([]);
    expect(await tagsOf(plain('blue', { width: 1280, height: 1 }).jpeg())).toHaveLength(1);
    expect(await tagsOf(plain('blue', { width: 1, height: 1 }).webp())).toHaveLength(1);
    await expect(tagger.tag(Buffer.from('no picture'))).rejects.toThrow(PermanentError);
  });

  test('sees no people where there are none', async () => {
    const { tagger } = openTagger({ model }, taxonomyOf('People', 'Red'));
    expect(await labelsFor(tagger, 'red')).toEqual(['Red']);
  });

  test('tells apart terms of one name by their parents', async () => {
    const { tagger } = openTagger({ model }, taxonomyOf('Red > Kayak', 'Blue > Kayak'));
    const { tags } = await tagger.tag(await plain('blue').jpeg().toBuffer());
    expect(tags.map((tag) => tag.term).sort()).toEqual(['Blue', 'Blue > Kayak']);
  });

  test('embeds 5,000 terms once, and again only if the cached copy is damaged', async () => {
    const many = Array.from({ length: 5000 }, (_, index) => `Things > Thing ${index}`);
    const taxonomy = taxonomyOf(...many, 'Long '.repeat(200), 'Red');
    const readsTaxonomy = async () => {
      const { tagger, logged } = openTagger({ model }, taxonomy);
      expect(await labelsFor(tagger, 'red')).toEqual(['Red']);
      return logged.some((line) => line.includes('reading the taxonomy'));
    };
    expect(await readsTaxonomy()).toBe(true);
    expect(await readsTaxonomy()).toBe(false);

    const folder = path.join(process.env.MILLRACE_CACHE, 'models/.phrases');
    writeFileSync(path.join(folder, readdirSync(folder)[0]), '');
    expect(await readsTaxonomy()).toBe(true);
  });

  test('has a fingerprint that follows the weights, but not the folder', async () => {
    const recipe = async (...args) => (await openTagger(...args).tagger.ready()).recipe;
    const [original, copy, ...changed] = await Promise.all([
      recipe({ model }),
      recipe({ model: writeStandInModel(scratchFolder()), threads: 1 }),
      recipe({ model: writeStandInModel(scratchFolder(), { variant: 2 }) }),
    ]);
    expect(copy).toBe(original);
    expect(new Set([original, ...changed]).size).toBe(2);
  });
});

describe('a model that cannot be had', () => {
  test('is reported with its cause, and is used once it arrives', async () => {
    const folder = path.join(scratchFolder(), 'later');
    const { tagger } = openTagger({ model: folder, retryAfter: '1ms' });
    const reports = (pattern) =>
      until(pattern, () => tagger.ready().catch((error) => pattern.test(error.message)));
    await expect(tagger.ready()).rejects.toThrow(ModelUnavailableError);
    await reports(/no config\.json.*tagging\.model/);

    writeFiles(folder, { 'config.json': { model_type: 'clip' } });
    await reports(/only SigLIP and SigLIP 2, and this model's type is clip.*Set tagging\.model/);

    writeFiles(folder, { 'config.json': { model_type: 'siglip' } });
    await reports(/no model\.safetensors.*Set tagging\.model/);

    writeStandInModel(folder);
    expect(await until('the model', () => tagger.ready())).toMatchObject({ model: 'later' });
  });

  test('is logged once for each cause, however often it is tried', async () => {
    const folder = path.join(scratchFolder(), 'later');
    const { tagger, logged } = openTagger({ model: folder, retryAfter: '1ms' });
    const failures = new Set();
    await until('three tries', () =>
      tagger.ready().catch((error) => failures.add(error).size >= 3),
    );
    expect(logged).toEqual([expect.stringContaining('no config.json')]);

    writeFiles(folder, { 'config.json': { model_type: 'detr' } });
    await until('the new cause', () => tagger.ready().catch(({ message }) => /detr/.test(message)));
    expect(logged).toEqual([expect.any(String), expect.stringContaining('detr')]);
  });

  test('names the remedy when the optional package is not installed', async () => {
    const root = scratchFolder();
    for (const part of ['platform', 'processing']) {
      cpSync(installedFile(`dist/src/${part}`), path.join(root, part), { recursive: true });
    }
    cpSync(installedFile('package.json'), path.join(root, 'package.json'));
    const [installed, linked] = [installedFile('node_modules'), path.join(root, 'node_modules')];
    mkdirSync(linked);
    for (const name of readdirSync(installed).filter((it) => it !== 'onnxruntime-node'))
      symlinkSync(path.join(installed, name), path.join(linked, name));
    const script = path.join(root, 'processing/tagging/local/model-process.js');
    const pool = new ProcessPool({ script, size: 1 });
    const loading = pool.call('load', { model }, { timeoutMs: 60_000 }).finally(() => pool.close());
    await expect(loading).rejects.toThrow(/onnxruntime-node is not installed.*--include=optional/);
  });
});

describe('the model process', () => {
  const modelProcesses = () =>
    execFileSync('ps', ['-A', '-o', 'pid=,ppid=,args='], { encoding: 'utf8' })
      .split('\n')
      .filter((row) => row.includes('model-process.js'))
      .map((row) => row.trim().split(/\s+/, 2).map(Number))
      .filter(([, parent]) => parent === process.pid)
      .map(([pid]) => pid);

  test('starts on first use, outlives a cancelled call, and is replaced if killed', async () => {
    const { tagger } = openTagger({ model });
    expect(modelProcesses()).toEqual([]);

    const cancel = new AbortController();
    const cancelled = tagger.tag(await plain('red').jpeg().toBuffer(), cancel.signal);
    const [first] = await until('the process', () => modelProcesses()[0] && modelProcesses());
    cancel.abort(new Error('cancelled'));
    await expect(cancelled).rejects.toThrow('cancelled');
    expect(await labelsFor(tagger, 'red')).toEqual(['Red']);
    expect(modelProcesses()).toEqual([first]);

    process.kill(first, 'SIGKILL');
    await until('the process to be reaped', () => !isRunning(first));
    const labels = await Promise.all(['red', 'blue'].map((colour) => labelsFor(tagger, colour)));
    expect(labels).toEqual([['Red'], ['Blue']]);

    await tagger.close();
    expect(modelProcesses()).toEqual([]);
  });

  test('gets a second one once pictures come together, with the same results', async () => {
    const { tagger } = openTagger({ model, threads: 2 });
    const picture = await plain('red').jpeg().toBuffer();
    const alone = await tagger.embed(picture);
    await tagger.embed(picture);
    expect(modelProcesses()).toHaveLength(1);
    const [first] = modelProcesses();

    const together = () => Promise.all([tagger.embed(picture), tagger.embed(picture)]);
    expect(await together()).toEqual([alone, alone]);
    await until('the second process', () => modelProcesses().length === 2);
    const second = modelProcesses().find((pid) => pid !== first);

    // While the first is frozen over one picture, only the second can see another.
    const seen = [];
    process.kill(first, 'SIGSTOP');
    const sent = [];
    await until('the second process to see', () => {
      sent.push(tagger.embed(picture).then((embedding) => seen.push(embedding)));
      return seen.length > 0;
    }).finally(() => process.kill(first, 'SIGCONT'));
    await Promise.all(sent);
    expect(seen).toEqual(sent.map(() => alone));

    process.kill(second, 'SIGKILL');
    await until('its end', () => modelProcesses().length === 1);
    expect(await together()).toEqual([alone, alone]);
    await tagger.close();
    expect(modelProcesses()).toEqual([]);
  });

  function isRunning(pid) {
    try {
      return process.kill(pid, 0);
    } catch {
      return false;
    }
  }
});

describe('the configuration', () => {
  const base = scratchFolder();
  const parse = (section) => taggingConfigSchema(base).parse(section);

  test.each([[undefined], [null], [{}]])('of %p means the default model', (section) => {
    expect(parse(section)).toMatchObject({
      type: 'local',
      model: 'google/siglip-base-patch16-224',
    });
  });

  test('tells a folder from a hub id', () => {
    mkdirSync(path.join(base, 'models/here'), { recursive: true });
    expect(parse({ model: 'owner/name' }).model).toBe('owner/name');
    expect(parse({ model: 'models/here' }).model).toBe(path.join(base, 'models/here'));
    expect(parse({ model: './not/yet' }).model).toBe(path.join(base, 'not/yet'));
  });

  test('can turn tagging off, and refuses what it does not know', () => {
    expect(createTagger(parse({ type: 'none' }), { taxonomy: COLOURS })).toBeUndefined();
    expect(() => parse({ type: 'magic' })).toThrow(/local/);
    expect(() => parse({ modle: 'x' })).toThrow(/modle/);
  });
});
