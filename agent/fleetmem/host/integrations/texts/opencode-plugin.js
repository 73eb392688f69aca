// Written by `fleetmem install`. OpenCode waits for a hook without limit and fails the user's turn
// on an exception, so everything here has a deadline and swallows its errors.
import { spawn } from "node:child_process"

const PROGRAM = "{program}"
const DEADLINE_MS = 3000

// Resolves to the text for the model, or to "".
function ask(event, payload) {
  return new Promise((resolve) => {
    const child = spawn(PROGRAM, ["hook", "opencode", event], { stdio: ["pipe", "pipe", "ignore"] })
    const chunks = []
    const finish = (text) => {
      clearTimeout(timer)
      resolve(typeof text === "string" ? text : "")
    }
    const timer = setTimeout(() => {
      finish("")
      child.kill("SIGKILL")
      child.stdout?.destroy()
    }, DEADLINE_MS)
    child.on("error", () => finish(""))
    child.on("close", () => {
      try {
        finish(JSON.parse(Buffer.concat(chunks).toString()).additionalContext)
      } catch {
        finish("")
      }
    })
    child.stdout.on("data", (chunk) => chunks.push(chunk))
    child.stdin.on("error", () => {})
    child.stdin.end(JSON.stringify(payload))
  })
}

const harmless = (hook) => async (input, output) => {
  try {
    await hook(input, output)
  } catch {}
}

export const Fleetmem = async (context) => {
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

    "tool.execute.after": harmless(async (input, output) => {
      if (input.tool !== "bash" || !output.metadata.exit) return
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
