// Written by `fleetmem install`. The agent waits for a hook without limit and may fail the user's
// turn on an exception, so everything here has a deadline and swallows its errors.
import { spawn } from "node:child_process"

const PROGRAM = "{program}"
const DEADLINE_MS = 3000

// Resolves to the program's reply, or to {}.
function call(event, payload) {
  return new Promise((resolve) => {
    const child = spawn(PROGRAM, ["hook", "{agent}", event], { stdio: ["pipe", "pipe", "ignore"] })
    const chunks = []
    const finish = (reply) => {
      clearTimeout(timer)
      resolve(reply ?? {})
    }
    const timer = setTimeout(() => {
      finish()
      child.kill("SIGKILL")
      child.stdout?.destroy()
    }, DEADLINE_MS)
    child.on("error", () => finish())
    child.on("close", () => {
      try {
        finish(JSON.parse(Buffer.concat(chunks).toString()))
      } catch {
        finish()
      }
    })
    child.stdout.on("data", (chunk) => chunks.push(chunk))
    child.stdin.on("error", () => {})
    child.stdin.end(JSON.stringify(payload))
  })
}

// Resolves to the text for the model, or to "".
async function ask(event, payload) {
  const { additionalContext: text } = await call(event, payload)
  return typeof text === "string" ? text : ""
}

// Resolves to why a guard stops the command, and whether the person may allow it; or to nothing.
async function guard(event, payload) {
  const { permissionDecision: decision, permissionDecisionReason: reason } = await call(event, payload)
  if (decision === "deny" || decision === "ask") return { reason, asks: decision === "ask" }
}

// Such a command may reach a machine, about which there may be something to say.
const mayConnect = (command) => /{connection_signs}/.test(command)

const harmless = (hook) => async (...given) => {
  try {
    return await hook(...given)
  } catch {}
}
