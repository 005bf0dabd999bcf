// Prints, as JSON, the settings that the user's own npm has in this folder. npm itself reads them.
// The argument is the `npm` on PATH. Nothing is printed if there is no npm to ask.
//
// `npm config list` would not do: it leaves out a registry whose address looks like a secret.
const { existsSync, realpathSync } = require("fs");
const { createRequire } = require("module");
const { dirname, join } = require("path");

// Where and how packages are fetched. The other settings shape the user's project, not our cache.
const FETCHING = new RegExp(
  "^(//.*|@.*:registry|registry|scope|replace-registry-host|_auth.*|ca|cafile|cert|key|" +
    "strict-ssl|proxy|https-proxy|noproxy|local-address|maxsockets|user-agent|fetch-.*|" +
    "allow-(git|remote|file|directory)|legacy-peer-deps)$",
);
const CHOICES = ["before", "min-release-age", "scope", "legacy-peer-deps"];

async function settings(config, ini) {
  await config.load();
  // These come before `flat`, for which some npms turn the age into a date that moves.
  const choices = CHOICES.map((key) => config.get(key) || null);
  const levels = [...config.data].filter(([level]) => level !== "default");
  const given = levels.flatMap(([, { data }]) => Object.entries(data));
  const registries = Object.entries(config.flat).filter(([key]) => /(^|:)registry$/.test(key));
  return {
    npmrc: ini.stringify(Object.fromEntries(given.filter(([key]) => FETCHING.test(key)))),
    registries: Object.fromEntries(registries),
    choices,
    before: config.flat.before ? new Date(config.flat.before).toISOString() : null,
    exempt: config.flat.minReleaseAgeExclude || [],
  };
}

// A version manager puts a shim on PATH, and keeps the real npm beside its node.
const cli = [process.argv[2], join(dirname(process.execPath), "npm")]
  .filter((path) => existsSync(path))
  .map((path) => realpathSync(path))
  .find((path) => path.endsWith("npm-cli.js"));
if (cli) {
  const fromNpm = createRequire(cli);
  const Npm = fromNpm("../lib/npm.js");
  settings(new Npm().config, fromNpm("ini"))
    .catch((error) => ({ error: error.message }))
    .then((answer) => console.log(JSON.stringify(answer)));
}
