// Two steps in each API, with a picture and a tool. Prints what the AI SDK made of the replies.
const { streamText, jsonSchema, stepCountIs } = require("ai");
const [url, picture] = process.argv.slice(2);
const at = (path) => ({ baseURL: url + path, apiKey: "dummy" });
const openai = require("@ai-sdk/openai").createOpenAI(at("/v1"));
const models = [
  require("@ai-sdk/anthropic").createAnthropic(at("/v1"))("claude-sonnet-4-5"),
  openai.responses("gpt-5"),
  openai.chat("gpt-4o"),
  require("@ai-sdk/google").createGoogleGenerativeAI(at("/v1beta"))("gemini-2.5-flash"),
];
const inputSchema = jsonSchema({ type: "object", properties: { command: { type: "string" } } });
const content = [{ type: "text", text: "hi" }, { type: "file", data: picture, mediaType: "image/png" }];

(async () => {
  for (const model of models) {
    const [first, last] = await streamText({
      model,
      system: "rules",
      messages: [{ role: "user", content }],
      tools: { shell: { inputSchema, execute: async () => "out" } },
      stopWhen: stepCountIs(2),
    }).steps;
    console.log(JSON.stringify([first.text, first.toolCalls[0].input, last.text]));
  }
})();
