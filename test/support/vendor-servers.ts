import { execFileSync, spawn, spawnSync } from 'node:child_process';
import { X509Certificate } from 'node:crypto';
import { once } from 'node:events';
import * as fs from 'node:fs';
import path from 'node:path';
import { afterAll, describe } from '@jest/globals';
import { findFreePort } from '../../src/platform/ports.ts';
import { scratchFolder } from './scratch.ts';
import { until } from './until.ts';

const [SSHD, VSFTPD] = ['/usr/sbin/sshd', '/usr/sbin/vsftpd'];

/** It gives sshd a user with a password, without one being added to the machine. */
const NSS_WRAPPER = 'libnss_wrapper.so';
const hasWrapper = spawnSync('true', { env: { LD_PRELOAD: NSS_WRAPPER } }).stderr?.length === 0;

export const describeWithServers =
  hasWrapper && [SSHD, VSFTPD].every((it) => fs.existsSync(it)) ? describe : describe.skip;

/** The servers never run as root, to whom no folder is closed. */
const USER =
  process.getuid() === 0
    ? { uid: 65534, gid: 65534 }
    : { uid: process.getuid(), gid: process.getgid() };

export const PASSWORD = 'open sesame';

const run = (program, ...args) =>
  execFileSync(program, args, { encoding: 'utf8', stdio: 'pipe' }).trim();

/** A socket's state and its queues, as `/proc/net/tcp` writes them. */
const [LISTENING, WITH_UNREAD_BYTES] = ['0A', '01 \\w+:(?!0{8})'];

const started = [];
afterAll(() => Promise.all(started.map((server) => server.kill())));

/** A real OpenSSH or vsftpd on loopback. `url` is that of the folder that `put` writes to. */
export class VendorServer {
  folder = scratchFolder();
  root = path.join(this.folder, 'out');
  #output = '';
  #child;

  /** `settings` are more lines for the server's configuration. */
  static async start(protocol, settings = []) {
    const server = Object.assign(new VendorServer(), { protocol, port: await findFreePort() });
    server.origin = `${protocol}://127.0.0.1:${server.port}`;
    server.url = `${server.origin}${server.root}/`;
    fs.mkdirSync(server.root);
    server.login = { username: protocol === 'sftp' ? 'shop' : 'ftp', password: PASSWORD };
    const lines = protocol === 'sftp' ? server.#sshdSettings() : server.#vsftpdSettings();
    fs.writeFileSync(server.file('config'), [...lines, ...settings, ''].join('\n'));
    run('chown', '-R', `${USER.uid}:${USER.gid}`, server.folder);
    started.push(server);
    await server.restart();
    return server;
  }

  get credentials() {
    return { [`127.0.0.1:${this.port}`]: this.login };
  }

  file(name) {
    return path.join(this.folder, name);
  }

  /** By default the file's upload ended long ago. */
  put(name, content, time = new Date('2020-01-01')) {
    const file = path.join(this.root, name);
    fs.mkdirSync(path.dirname(file), { recursive: true });
    fs.writeFileSync(file, content);
    fs.utimesSync(file, time, time);
    return file;
  }

  /** How many lines of the server's log match. */
  logged(pattern) {
    const log = fs.existsSync(this.file('log')) ? fs.readFileSync(this.file('log'), 'utf8') : '';
    return log.split('\n').filter((line) => pattern.test(line)).length;
  }

  get logins() {
    return this.logged(/^Accepted |OK LOGIN/);
  }

  fingerprintOf(keyType) {
    return run('ssh-keygen', '-lf', this.file(`${keyType}.pub`)).split(' ')[1];
  }

  async restart() {
    const [program, ...args] =
      this.protocol === 'sftp'
        ? [SSHD, '-D', '-f', this.file('config'), '-E', this.file('log')]
        : [VSFTPD, this.file('config')];
    const env = {
      LD_PRELOAD: NSS_WRAPPER,
      NSS_WRAPPER_PASSWD: this.file('passwd'),
      NSS_WRAPPER_GROUP: '/etc/group',
    };
    this.#child = spawn(program, args, { ...USER, env: this.protocol === 'sftp' ? env : {} });
    for (const stream of [this.#child.stdout, this.#child.stderr])
      stream.on('data', (text) => (this.#output += text));
    // A probe would count against a server's limit on connections.
    await until(program, () => this.#child.exitCode !== null || this.#hasSocket(LISTENING));
    if (this.#child.exitCode !== null) throw new Error(`${program} did not start: ${this.#output}`);
  }

  /** Kills the server and its sessions, as a power cut would. */
  async kill() {
    const child = this.#child;
    if (child.exitCode !== null || child.signalCode !== null) return;
    const exit = once(child, 'exit');
    this.#signal('KILL');
    await exit;
  }

  /** Freezes the server now, and kills it once a request waits unread, which resets the connection. */
  async killAtNextRequest() {
    this.#signal('STOP');
    await until('an unread request', () => this.#hasSocket(WITH_UNREAD_BYTES));
    await this.kill();
  }

  #signal(name) {
    const family = (pid) => [
      pid,
      ...spawnSync('pgrep', ['-P', pid], { encoding: 'utf8' })
        .stdout.split('\n')
        .filter(Boolean)
        .flatMap(family),
    ];
    spawnSync('kill', [`-${name}`, ...family(String(this.#child.pid))]);
  }

  #hasSocket(state) {
    const port = this.port.toString(16).toUpperCase().padStart(4, '0');
    const line = new RegExp(`: 0100007F:${port} \\S+ ${state}`);
    return line.test(fs.readFileSync('/proc/net/tcp', 'utf8'));
  }

  #sshdSettings() {
    for (const [name, type, passphrase = ''] of [
      ['ed25519', 'ed25519'],
      ['ecdsa', 'ecdsa'],
      ['user', 'ed25519', 'hush'],
    ])
      run('ssh-keygen', '-q', '-a', '1', '-t', type, '-N', passphrase, '-f', this.file(name));
    const hash = run('openssl', 'passwd', '-6', PASSWORD);
    fs.writeFileSync(
      this.file('passwd'),
      `shop:${hash}:${USER.uid}:${USER.gid}::${this.root}:/bin/sh\n`,
    );
    this.login.hostKey = [this.fingerprintOf('ed25519')];
    return [
      `ListenAddress 127.0.0.1:${this.port}`,
      `HostKey ${this.file('ed25519')}`,
      `HostKey ${this.file('ecdsa')}`,
      `AuthorizedKeysFile ${this.file('user.pub')}`,
      'PidFile none',
      'StrictModes no',
      'UsePAM no',
      'DisableForwarding yes',
      'Subsystem sftp internal-sftp',
      'ForceCommand internal-sftp -R',
    ];
  }

  #vsftpdSettings() {
    fs.writeFileSync(this.file('passwords'), `${PASSWORD}\n`);
    return [
      'listen=YES',
      'listen_address=127.0.0.1',
      `listen_port=${this.port}`,
      'run_as_launching_user=YES',
      'seccomp_sandbox=NO',
      'isolate=NO',
      'isolate_network=NO',
      'anonymous_enable=YES',
      `anon_root=${this.root}`,
      'secure_email_list_enable=YES',
      `email_password_file=${this.file('passwords')}`,
      'delay_failed_login=0',
      'xferlog_enable=YES',
      `vsftpd_log_file=${this.file('log')}`,
      ...(this.protocol === 'ftps' ? this.#tlsSettings() : []),
    ];
  }

  #tlsSettings() {
    const [key, certificate] = [this.file('key.pem'), this.file('certificate.pem')];
    const newKey = ['-newkey', 'ec', '-pkeyopt', 'ec_paramgen_curve:prime256v1', '-nodes'];
    run(
      'openssl',
      'req',
      '-x509',
      ...newKey,
      '-subj',
      '/CN=vendor',
      '-keyout',
      key,
      '-out',
      certificate,
    );
    this.login.hostKey = [new X509Certificate(fs.readFileSync(certificate)).fingerprint256];
    return [
      'ssl_enable=YES',
      'allow_anon_ssl=YES',
      'force_anon_logins_ssl=YES',
      'force_anon_data_ssl=YES',
      'ssl_ciphers=HIGH',
      `rsa_cert_file=${certificate}`,
      `rsa_private_key_file=${key}`,
    ];
  }
}
