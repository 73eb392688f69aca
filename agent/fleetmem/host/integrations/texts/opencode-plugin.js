// An exception is the only way to stop a command, and a guard is the only cause of one.
const stopping = (hook) => async (...given) => {
  const stop = await harmless(hook)(...given)
  if (stop) throw new Error(stop.reason)
}

// Version 1.
async function server(context) {
  const directory = context?.directory
  const subagents = new Set()
  return {
    "chat.message": harmless(async (input, output) => {
      const last = output.parts.at(-1)
      // A part without its ids fails the turn.
      if (subagents.has(input.sessionID) || !(last.id && last.sessionID && last.messageID)) return
      const parts = output.parts.filter((part) => part.type === "text")
      const text = await ask("chat.message", { input, output: { parts }, directory })
      if (!text) return
      const { id, sessionID, messageID } = last
      output.parts.push({ id: `${id}f`, sessionID, messageID, type: "text", text, synthetic: true })
    }),

    "tool.execute.before": stopping((input, output) =>
      input.tool === "bash" && guard("tool.execute.before", { input, output, directory })),

    "tool.execute.after": harmless(async (input, output) => {
      if (input.tool !== "bash" || !(output.metadata.exit || mayConnect(input.args.command))) return
      const text = await ask("tool.execute.after", { input, output, directory })
      if (text) output.output += `\n\n${text}`
    }),

    event: harmless(async ({ event }) => {
      if (event.type === "session.created" && event.properties.info.parentID) {
        subagents.add(event.properties.info.id)
      } else if (event.type === "session.idle" || event.type === "session.compacted") {
        await ask(event.type, { ...event, directory })
      }
    }),
  }
}

const ENDINGS = /^session\.(execution\.(succeeded|failed|interrupted)|compaction\.ended)$/

// Version 2.
async function setup(context) {
  const directory = context.location.directory
  const prompted = new Set() // events come for the sessions of every folder

  // The text is kept beside the prompt, and added to it in each request. So the person does not
  // see it, and it goes when the prompt is undone.
  await context.session.hook("prompt", harmless(async (input) => {
    const { sessionID, prompt, metadata } = input
    if ((await context.session.get({ sessionID })).parentID) return
    prompted.add(sessionID)
    const text = await ask("session.prompt", { sessionID, text: prompt.text, metadata, directory })
    if (text) input.metadata = { ...metadata, fleetmem: text }
  }))

  await context.session.hook("context", harmless(({ messages }) => {
    for (const [place, message] of messages.entries()) {
      const text = message.metadata?.fleetmem
      if (text) messages[place] = { ...message, content: [...message.content, { type: "text", text }] }
    }
  }))

  await context.tool.hook("execute.before", stopping(({ tool, sessionID, input }) =>
    tool === "shell" && guard("execute.before", { sessionID, input, directory })))

  await context.tool.hook("execute.after", harmless(async (call) => {
    const { tool, sessionID, input, result } = call
    if (tool !== "shell" || !(result.metadata.exit || mayConnect(input.command))) return
    const text = await ask("execute.after", { sessionID, input, output: result.output, directory })
    if (text) call.result = { ...result, content: [...result.content, { type: "text", text }] }
  }))

  const unloading = new AbortController()
  harmless(async () => {
    for await (const { type, data } of context.event.subscribe({ signal: unloading.signal })) {
      if (ENDINGS.test(type) && prompted.has(data.sessionID)) {
        await harmless(ask)(type, { sessionID: data.sessionID, directory })
      }
    }
  })()
  return () => unloading.abort()
}

// Version 2 takes only an object. Early releases of version 1 call whatever is exported, and do not
// start if they cannot; they are known by the Bun that is built into them.
const isEarly = globalThis.Bun?.semver.satisfies(Bun.version, "<1.3.12")
export default isEarly ? server : { id: "fleetmem", server, setup }
