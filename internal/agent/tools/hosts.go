package tools

import (
	"context"
	"errors"
	"slices"

	"bungyo/internal/event"
	"bungyo/internal/sandbox"
)

// allow seeks approval for what a command was refused, and reports whether it got any.
func (s *Shell) allow(ctx context.Context, origin event.Origin, command string, refusals []sandbox.Refusal) (widened bool, err error) {
	const maxQuestions = 3 // a suite that fails offline may have tried dozens of hosts
	var asked []string
	for _, r := range refusals {
		networkWouldHelp := r.Entry != "" || r.Kind == sandbox.RefusedFacility
		if networkWouldHelp && s.networkIsAllowed() {
			_, hadNetwork := s.needNetwork.LoadOrStore(command, true)
			return !hadNetwork, nil
		}
		askedEnough := len(asked) >= maxQuestions && r.Kind == sandbox.RefusedHost
		if r.Entry == "" || slices.Contains(asked, r.Entry) || askedEnough {
			continue
		}
		asked = append(asked, r.Entry)
		err := s.Approver.Approve(ctx, event.Need{
			Access: event.AccessHost, Subject: r.Entry, Origin: origin, Reason: reasonFor(r), Detail: command,
		})
		if _, denied := errors.AsType[*event.Denied](err); err != nil && !denied {
			return false, err
		}
		widened = widened || err == nil
	}
	return widened, nil
}

func (s *Shell) networkIsAllowed() bool { return len(s.Approver.Allowed(event.AccessNetwork)) > 0 }

func reasonFor(r sandbox.Refusal) string {
	tried := "This command tried to reach " + r.Subject
	switch r.Kind {
	case sandbox.RefusedRegistry:
		return tried + ". A yes lets commands reach your package managers' registries, and nothing else."
	case sandbox.RefusedService:
		return tried + ", where a server is running. A yes lets commands use that server, and change its data."
	}
	return tried + ". A yes lets commands reach it, and send it whatever they can read."
}

// refusalNote tells a model what the sandbox did, so that it does not look for the cause in the code.
func refusalNote(result sandbox.Result, args RunArgs) string {
	note := "Note: " + sandbox.Describe(result.Refusals) + "."
	if result.ExitCode == 0 && !args.Network {
		return note
	}
	return note + " Only the user can change that, so do not debug it or work around it: do without, or say so."
}
