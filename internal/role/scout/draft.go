package scout

import (
	"strings"

	"bungyo/internal/agent"
	"bungyo/internal/agent/tools"
	"bungyo/internal/event"
)

// DraftQuestion asks for an AGENTS.md.
const DraftQuestion = `Draft this repository's AGENTS.md, the notes that a coding agent reads before any work here.
Read the README, the manifests, the CI configuration and some of the code. Find the command that tests the project, and run it, alone in
its call. Report with no refs, and with the whole file as the answer: under 60 lines of Markdown that give that command exactly as you ran
it, how to build, lint and run one test, the layout, and conventions that the code does not make plain. Say so if the tests fail. Leave out
general advice, and what instruction files that exist already say.`

// CommandsRun returns how each command that a draft quotes last ended, if the scout has run it.
func CommandsRun(draft string, messages []event.Message) map[string]string {
	commands := map[string]string{} // by call
	endings := map[string]string{}
	for _, m := range messages {
		for _, call := range m.Calls {
			args, _ := agent.Arguments[tools.RunArgs](call.Input) // other tools have no command
			commands[call.ID] = strings.TrimSpace(args.Command)
		}
		command := commands[m.CallID]
		quoted := strings.Contains(draft, "`"+command+"`") || strings.Contains(draft, "\n"+command+"\n")
		if command != "" && quoted && !m.IsError {
			endings[command], _, _ = strings.Cut(m.Text, "\n")
		}
	}
	return endings
}
