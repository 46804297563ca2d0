import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { scratchFolder, writeFiles } from './scratch';

const NEW_KEY = '-newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes';

/** A real CA, made with openssl. */
export class TestAuthority {
  readonly folder = scratchFolder();
  readonly ca = join(this.folder, 'ca.pem');

  constructor(name: string) {
    this.openssl(`req -x509 ${NEW_KEY} -keyout ca.key -out ca.pem -days 2 -subj /CN=${name}`);
  }

  /** Negative `days` give a certificate that has expired. */
  issue(name: string, { hosts = 'DNS:localhost,IP:127.0.0.1', days = 2 } = {}) {
    writeFiles(this.folder, { [`${name}.ext`]: `subjectAltName=${hosts}\n` });
    this.openssl(`req ${NEW_KEY} -keyout ${name}.key -out ${name}.csr -subj /CN=${name}`);
    this.openssl(
      `x509 -req -in ${name}.csr -CA ca.pem -CAkey ca.key -CAcreateserial -days ${days} -extfile ${name}.ext -out ${name}.pem`,
    );
    return { cert: join(this.folder, `${name}.pem`), key: join(this.folder, `${name}.key`) };
  }

  openssl(args: string): void {
    execFileSync('openssl', args.split(' '), { cwd: this.folder, stdio: 'pipe' });
  }
}
