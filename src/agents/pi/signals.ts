/** The title of the dialog through which the extension asks Roost about a tool call. */
export const GATE = "roost:tool_call";
/** The one answer that lets the call go ahead. Any other is the reason for a refusal. */
export const ALLOWED = "allowed";
export const MCP_VARIABLE = "ROOST_PI_MCP_SERVERS";
