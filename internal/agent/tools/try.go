package tools

import (
	"context"
	"fmt"

	"bungyo/internal/event"
	"bungyo/internal/sandbox"
)

// Try runs the user's own command in a copy, with no time limit, until all that it has started has ended or ctx does.
// It reaches the hosts that the user has allowed.
func (s *Shell) Try(ctx context.Context, view sandbox.View, command sandbox.Command) (exitCode int, err error) {
	if err := s.revealEnvFiles(view); err != nil {
		return 0, err
	}
	if err := s.approveUnconfined(ctx, event.Origin{}, command.Line); err != nil {
		return 0, err
	}
	command.Hosts = s.Approver.Allowed(event.AccessHost)
	command.Box = &sandbox.Box{}
	defer command.Box.Close()
	for first := true; ; first = false {
		result, err := s.Sandbox.Run(ctx, view, command)
		if first {
			exitCode = result.ExitCode
		}
		fmt.Fprint(command.Output, result.Background)
		if len(result.Refusals) > 0 {
			fmt.Fprintf(command.Output, "bungyo: %s\n", sandbox.Describe(result.Refusals))
		}
		if result.Stopped != "" {
			fmt.Fprintf(command.Output, "bungyo: stopped, because %s\n", result.Stopped)
		}
		if err != nil || len(result.Running) == 0 {
			return exitCode, err
		}
		command.Line = "sleep 0.5" // and then look again at what it left in the background
	}
}
