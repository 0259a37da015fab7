package tools

import (
	"context"
	"fmt"
	"io"

	"bungyo/internal/event"
	"bungyo/internal/sandbox"
)

// Try runs the user's own command in a copy, with no time limit, until all that it has started has ended or ctx does.
// Its servers are open on the user's loopback, and share is told their URLs. It never has the whole network.
func (s *Shell) Try(
	ctx context.Context, view sandbox.View, line string, output io.Writer, share func(pages []string),
) (exitCode int, err error) {
	if err := s.revealEnvFiles(view); err != nil {
		return 0, err
	}
	if err := s.approveUnconfined(ctx, event.Origin{}, line); err != nil {
		return 0, err
	}
	command := sandbox.Command{Line: line, Hosts: s.Approver.Allowed(event.AccessHost), Output: output, Box: &sandbox.Box{}, Share: share}
	defer command.Box.Close()
	for first := true; ; first = false {
		result, err := s.Sandbox.Run(ctx, view, command)
		if first {
			exitCode = result.ExitCode
		}
		fmt.Fprint(output, result.Background)
		if len(result.Refusals) > 0 {
			fmt.Fprintf(output, "bungyo: %s\n", sandbox.Describe(result.Refusals))
		}
		if result.Stopped != "" {
			fmt.Fprintf(output, "bungyo: stopped, because %s\n", result.Stopped)
		}
		if err != nil || len(result.Running) == 0 {
			return exitCode, err
		}
		command.Line = "sleep 0.5" // and then look again at what it left in the background
	}
}
