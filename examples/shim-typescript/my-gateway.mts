// A stand-in for your gateway. Replace it with your own, and change the calls in shim.mts.
import { spawn } from "node:child_process";
import { createInterface } from "node:readline";

export class MyGatewayError extends Error {}

export class MyGateway {
  #agent;
  #answers: ((message: any) => void)[] = [];
  #listeners = new Map<string, (text: string) => void>();

  constructor(agentCommand: string) {
    this.#agent = spawn(agentCommand, { stdio: ["pipe", "pipe", "inherit"] });
    createInterface({ input: this.#agent.stdout }).on("line", (line) => this.#read(line));
  }

  static async start(agentCommand: string) {
    const gateway = new MyGateway(agentCommand);
    await gateway.#call("initialize", { protocolVersion: 1, clientCapabilities: {} });
    return gateway;
  }

  async open(folder: string): Promise<string> {
    return (await this.#call("session/new", { cwd: folder, mcpServers: [] })).sessionId;
  }

  async ask(chat: string, text: string, onText: (text: string) => void): Promise<string> {
    this.#listeners.set(chat, onText);
    const prompt = [{ type: "text", text }];
    return (await this.#call("session/prompt", { sessionId: chat, prompt })).stopReason;
  }

  interrupt(chat: string) {
    this.#write({ method: "session/cancel", params: { sessionId: chat } });
  }

  close() {
    this.#agent.kill();
  }

  #write(message: object) {
    this.#agent.stdin.write(`${JSON.stringify({ jsonrpc: "2.0", ...message })}\n`);
  }

  async #call(method: string, params: object) {
    this.#write({ id: this.#answers.length, method, params });
    const { result, error } = await new Promise<any>((resolve) => this.#answers.push(resolve));
    if (error) throw new MyGatewayError(error.message);
    return result;
  }

  #read(line: string) {
    const message = JSON.parse(line);
    const { id, method, params } = message;
    if (!method) {
      this.#answers[id](message);
    } else if (method === "session/request_permission") {
      this.#write({ id, result: { outcome: { outcome: "cancelled" } } });
    } else if (params?.update?.sessionUpdate === "agent_message_chunk") {
      this.#listeners.get(params.sessionId)?.(params.update.content.text ?? "");
    }
  }
}
