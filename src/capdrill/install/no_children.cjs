// Loaded into npm while it runs outside the sandbox. Even with --ignore-scripts, npm starts git for
// a dependency that names a repository, and npm 10 runs the `prepare` script of one that names a
// repository or a folder. Fetching from a registry needs no other program.
require("node:child_process").ChildProcess.prototype.spawn = ({ args }) => {
  throw new Error(`a dependency needs \`${args.join(" ")}\` to run outside the sandbox`);
};
