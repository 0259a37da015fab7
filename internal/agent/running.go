package agent

import (
	"slices"
	"strings"

	"bungyo/internal/event"
)

// StillRunning begins the line of a tool's result that names the processes that a command has left.
const StillRunning = "\n[Still running: "

const processesGone = "What your earlier commands left running has been stopped"

// lostProcesses returns what to tell a model whose conversation is taken up again, if that last heard of running
// processes. They end with the stretch of work that started them.
func (a *Agent) lostProcesses() string {
	for _, m := range slices.Backward(a.Transcript.Messages()) {
		switch {
		case m.From == event.User && m.Text == processesGone+".":
			return ""
		case m.From != event.Tool || !strings.Contains(m.Text, StillRunning):
		case a.SharesPage:
			return processesGone + ", except what is open to the user."
		default:
			return processesGone + "."
		}
	}
	return ""
}

// tellOfLostProcesses comes before each step. It waits until no call is open, since nothing may come before a result.
func (a *Agent) tellOfLostProcesses() error {
	if !a.hasStepped {
		a.hasStepped = true
		a.untold = a.lostProcesses()
	}
	if a.untold == "" || len(a.Transcript.OpenCalls()) > 0 {
		return nil
	}
	untold := a.untold
	a.untold = ""
	return a.Transcript.Tell(untold)
}
