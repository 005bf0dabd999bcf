// node claude_sdk.mjs SDK EXECUTABLE PROMPT...: each prompt resumes the session of the one before.
const [sdk, executable, ...prompts] = process.argv.slice(2);
const { query } = await import(sdk);

let resume;
for (const prompt of prompts) {
  const asked = [];
  const canUseTool = async (tool, input) => {
    asked.push([tool, input.command]);
    return { behavior: "allow", updatedInput: input };
  };
  const options = { pathToClaudeCodeExecutable: executable, permissionMode: "default" };
  for await (const message of query({ prompt, options: { ...options, canUseTool, resume } })) {
    if (message.type !== "result") continue;
    resume = message.session_id;
    console.log(JSON.stringify({ session: resume, reply: message.result, asked }));
  }
}
