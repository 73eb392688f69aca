export default function (pi) {
  const on = (name, hook) =>
    pi.on(name, harmless((event, context) => {
      const session = { sessionId: context.sessionManager.getSessionId(), cwd: context.cwd }
      return hook(event, (fields, how = ask) => how(name, { ...session, ...fields }), context)
    }))

  on("input", async ({ source, text, streamingBehavior }, tell) => {
    const content = source !== "extension" && (await tell({ text }))
    // Neither way of delivery starts a turn of its own.
    const delivery = streamingBehavior ? { triggerTurn: false } : { deliverAs: "nextTurn" }
    if (content) pi.sendMessage({ customType: "fleetmem", content, display: false }, delivery)
  })

  on("tool_call", async ({ toolName, input }, tell, context) => {
    const stop = toolName === "bash" && (await tell({ command: input.command }, guard))
    if (!stop) return
    const confirm = harmless(() => context.hasUI && context.ui.confirm("Run it anyway?", stop.reason))
    if (!(stop.asks && (await confirm()))) return { block: true, reason: stop.reason }
  })

  on("tool_result", async (event, tell) => {
    // The result of a script's call goes to the script, and not to the model.
    if (event.toolName !== "bash" || event.parentToolCallId) return
    const { input, content, structuredContent, isError } = event
    if (!(isError || mayConnect(input.command))) return
    const text = await tell({ command: input.command, output: isError ? content[0].text : "" })
    if (text) return { content: [...content, { type: "text", text }], structuredContent }
  })

  for (const name of ["session_compact", "session_tree", "agent_end"]) {
    on(name, async (_, tell) => void (await tell()))
  }
}
