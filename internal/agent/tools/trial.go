package tools

import (
	"context"
	"fmt"
	"io"
	"math"
	"time"

	"bungyo/internal/base/text"
	"bungyo/internal/event"
	"bungyo/internal/repo/check"
	"bungyo/internal/sandbox"
)

// Runner returns the way to run a check again for a trial. It has the access that the check was given, and asks for
// no more. A limit, unless it is zero, shortens the time that it has. Waiting for a turn at the cores does not count.
func (s *Shell) Runner(view sandbox.View, origin event.Origin, a event.Acceptance, limit time.Duration) check.Runner {
	return func(ctx context.Context, line string, output io.Writer) (sandbox.Result, error) {
		_, needsNetwork := s.needNetwork.Load(a.Command)
		ending := text.TailBuffer{Limit: OutputLimit}
		args := RunArgs{Command: line, Network: needsNetwork, Timeout: int(math.Ceil(limit.Seconds()))}
		result, err := s.exec(ctx, view, origin, args, nil, io.MultiWriter(output, &ending))
		if result.ExitCode != 0 && result.SharesPorts && saysPortIsTaken(ending.String()) {
			fmt.Fprintln(output, sharedPortsNote)
		}
		return result, err
	}
}

// Isolates reports whether commands in two copies cannot meet, as they could at a port or in a database.
func (s *Shell) Isolates() bool {
	confined := !s.Unconfined && s.Sandbox.Probe().Tier == sandbox.Full
	return confined && len(s.Approver.Allowed(event.AccessHost)) == 0 && !s.networkIsAllowed()
}
