id: codex
aliases: [Codex CLI, OpenAI Codex, OpenAI Codex CLI, Codex ACP]
licence: Apache-2.0
terms: OpenAI Terms of Use

# The default model has no shell tool, only one that runs JavaScript.
vars: {model: gpt-5.5, trust: ""}
env:
  MOCK_API_KEY: dummy
files:
  # With analytics on, each process waits five seconds for a host that it cannot reach.
  .codex/config.toml: |
    model = "${model}"
    model_provider = "mock"

    [model_providers.mock]
    name = "mock"
    base_url = "${model_url}/v1"
    wire_api = "responses"
    env_key = "MOCK_API_KEY"

    [analytics]
    enabled = false

    ${trust}
unknown_model:
  vars: {model: unheard-of}
hooks:
  files:
    .codex/hooks.json:
      hooks:
        SessionStart: [{hooks: [{type: command, command: "${hook.session_start}"}]}]
        UserPromptSubmit: [{hooks: [{type: command, command: "${hook.prompt}"}]}]
        PreToolUse: [{hooks: [{type: command, command: "${hook.before_tool}"}]}]
        PostToolUse: [{hooks: [{type: command, command: "${hook.after_tool}"}]}]
        Stop: [{hooks: [{type: command, command: "${hook.stop}"}]}]
    # It runs a hook only once config.toml has its hash. This does what a review in /hooks does.
    trust-hooks.cjs: |
      const server = require("child_process").spawn("codex", ["app-server"]);
      const ask = (id, method, params) => server.stdin.write(JSON.stringify({id, method, params}) + "\n");
      ask(1, "initialize", {clientInfo: {name: "capdrill", version: "1"}});
      process.exitCode = 1;
      require("readline").createInterface(server.stdout).on("line", (line) => {
        const {id, result} = JSON.parse(line);
        if (id === 1) ask(2, "hooks/list", {cwds: [process.cwd()]});
        if (id !== 2) return;
        for (const {key, currentHash} of result.data[0].hooks) {
          console.log('\n[hooks.state."%s"]\ntrusted_hash = "%s"', key, currentHash);
          process.exitCode = 0;
        }
        server.stdin.end();
      });
  setup:
    - node ~/trust-hooks.cjs >> ~/.codex/config.toml

cli: &cli
  install: &codex
    npm: ["@openai/codex@0.177.3"]
  # Older versions take these two flags only before `resume`.
  command: codex exec --json --skip-git-repo-check ${session} ${options} -- -
  session_id: {pattern: '"thread_id":"([^"]+)"'}
  resume: resume ${id}
  latest: resume --last
  fork: fork ${id}
  image: --image ${image}
  other_model: --model other-model
  allow: -c sandbox_mode=workspace-write
  effort: -c model_reasoning_effort=${effort}
  system_prompt: -c developer_instructions=${system_prompt}
  mcp:
    stdio: >-
      -c 'mcp_servers.${mcp.name}={command = "${mcp.command}", args = ${mcp.args},
      default_tools_approval_mode = "approve"}'
    http: >-
      -c 'mcp_servers.${mcp.name}={url = "${mcp.url}", default_tools_approval_mode = "approve"}'
  # `resume` refuses --sandbox, but takes the same setting through -c.
  modes:
    read-only: -c sandbox_mode=read-only
    workspace-write: -c sandbox_mode=workspace-write
    danger-full-access: -c sandbox_mode=danger-full-access

acp: &acp
  install:
    npm: ["@agentclientprotocol/codex-acp@2.13.0"]
    engine: {name: codex, package: "@openai/codex"}
  command: [codex-acp]
  native: *cli

acp2: *acp

tui:
  install: *codex
  command: codex ${session} ${options}
  # Its background server would copy 400 MB into every throwaway home.
  args: -c features.daemon_auto_start=false -c tui.animations=false
  session_id: {files: .codex/sessions/*/*/*/*.jsonl, pattern: '"id":"([^"]+)"'}
  resume: resume ${id}
  dialogs:
    - {shows: '› 1\. (Trust and|Yes,) continue', press: enter}
    - {shows: '2\. Use existing model', press: "2"}
  # Between two rules; in older versions, above the line that names the folder.
  ready: '[─\n]\n› (.*(?:\n  .*)*)\n(?:─|\n  .* · /)'
  working: esc to interrupt
  reply: '^• .+'
  failed: '^■ '
  permission:
    shows: 'Would you like to (run the following command|make the following edits)\?'
    allow: "y"
    deny: esc
  quit: /quit

app-server:
  install: *codex
  command: codex app-server
  models: [other-model]

profiles:
  trusted:
    about: the workspace is a trusted project
    vars:
      trust: |
        [projects."${workspace}"]
        trust_level = "trusted"
  openai:
    about: its built-in OpenAI provider, which it asks to compact
    env: {OPENAI_API_KEY: dummy, CODEX_API_KEY: dummy}
    files:
      .codex/config.toml: |
        model = "${model}"
        openai_base_url = "${model_url}/v1"

        [analytics]
        enabled = false
