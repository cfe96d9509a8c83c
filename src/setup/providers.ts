export interface Provider {
  title: string;
  baseUrl?: string;
  /** Suggested, where the provider still lists it. */
  model?: string;
  /** For a server that checks no key. */
  anyKey?: string;
}

export const PROVIDERS: Record<string, Provider> = {
  deepseek: { title: "DeepSeek", baseUrl: "https://api.deepseek.com", model: "deepseek-flash" },
  siliconflow: { title: "SiliconFlow", baseUrl: "https://api.siliconflow.cn/v1", model: "deepseek-ai/DeepSeek-V3" },
  qwen: { title: "Qwen", baseUrl: "https://dashscope.aliyuncs.com/compatible-mode/v1", model: "qwen-plus" },
  kimi: { title: "Kimi", baseUrl: "https://api.moonshot.cn/v1", model: "kimi-k2.6" },
  glm: { title: "GLM", baseUrl: "https://open.bigmodel.cn/api/paas/v4", model: "glm-4.7" },
  openai: { title: "OpenAI", baseUrl: "https://api.openai.com/v1", model: "gpt-6.1-sol" },
  ollama: { title: "Ollama", baseUrl: "http://127.0.0.1:11434/v1", anyKey: "ollama" },
  other: { title: "Another server with OpenAI's API" },
};
