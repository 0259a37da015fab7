package tools

import (
	"context"
	"slices"

	"bungyo/internal/event"
	"bungyo/internal/repo/check"
	"bungyo/internal/sandbox"
)

// maxReruns bounds the runs of a command that each find one more host to ask for, as a chain of redirects does.
const maxReruns = 5

const notRerunNote = "Note: the user has now allowed what this command lacked. It was not run again, because what it " +
	"had already done would be done twice. Run the rest."

// A Copy is a private copy in which commands run.
type Copy interface {
	View() sandbox.View
	// Mark returns the way back to the copy as it is now. That reports false if it cannot be put back exactly.
	Mark(ctx context.Context) (rewind func(context.Context) (bool, error))
}

// An outcome is how one run of a command went.
type outcome struct {
	failed   bool
	refusals []sandbox.Refusal
	log      *check.Log
	// lasting says that it may have done something outside the copy that must not be done twice.
	lasting bool
}

// untilAllowed calls run, and calls it again each time that the user allows something that it was refused.
// Every call finds the copy as the first did. Where that cannot be, it stops and reports that a run is owed.
func (s *Shell) untilAllowed(
	ctx context.Context,
	private Copy,
	origin event.Origin,
	args RunArgs,
	run func() (outcome, error),
) (owed bool, err error) {
	for reruns := 0; ; reruns++ {
		if err := s.revealEnvFiles(private.View()); err != nil {
			return false, err
		}
		rewind := func(context.Context) (bool, error) { return false, nil }
		if s.CanAsk || s.networkIsAllowed() { // otherwise nothing more can be allowed, and a mark takes time
			rewind = private.Mark(ctx)
		}
		o, err := run()
		if err != nil || reruns == maxReruns {
			return false, err
		}
		if widened, err := s.widen(ctx, origin, args, o); err != nil || !widened {
			return false, err
		}
		if o.lasting {
			return true, nil
		}
		if err := args.Box.End("the sandbox started again with what the user has allowed"); err != nil {
			return false, err
		}
		if rewound, err := rewind(ctx); err != nil || !rewound {
			return true, err
		}
	}
}

// widen seeks approval for what a run lacked, and reports whether it got any.
func (s *Shell) widen(ctx context.Context, origin event.Origin, args RunArgs, o outcome) (bool, error) {
	// A command that succeeded did without the hosts that it tried, such as one for telemetry. But tests skip
	// themselves when their database does not answer.
	wanted := slices.DeleteFunc(slices.Clone(o.refusals), func(r sandbox.Refusal) bool {
		return !o.failed && !args.Network && r.Kind != sandbox.RefusedService
	})
	widened, err := s.allow(ctx, origin, args.Command, wanted)
	if err != nil || widened || !o.failed {
		return widened, err
	}
	return s.explainWithheld(ctx, origin, args.Command, o.log)
}
