package agent

import (
	"context"
	"errors"

	"bungyo/internal/access"
	"bungyo/internal/event"
)

// ActOutside carries out a call that reaches beyond the sandbox, if the gate lets it pass. do is given the approved form
// of the act's subject. Its outcome is for the record, and is "" if it is not known.
//
// A pause does not stop an external act that has begun, because half of one can be neither taken back nor repeated.
func ActOutside(
	ctx context.Context,
	gate *access.Gate,
	call Call,
	act access.Act,
	do func(ctx context.Context, form string) (result Result, outcome string, err error),
) (result Result, err error) {
	act.Call = call.Key.String()
	ended, err := gate.Pass(ctx, act, func(form string) (outcome string, err error) {
		acting := ctx
		if act.External {
			acting = Unpaused(ctx)
		}
		result, outcome, err = do(acting, form)
		result.acted = outcome != ""
		return outcome, err
	})
	result.With = append(result.With, ended...)
	return result, Refusal(act.Origin, err)
}

// Refusal turns a denial into words for the model that wanted the act. It returns any other error as it is.
func Refusal(origin event.Origin, err error) error {
	denied, isDenied := errors.AsType[*event.Denied](err)
	switch {
	case !isDenied:
		return err
	case denied.Interrupted:
		return Mistakef("Not run again: %v. The earlier try may have had its effect, so look first.", denied)
	case origin.Role == event.Orchestrator:
		return Mistakef("Not run: %v.", denied)
	}
	return Mistakef("Not called: %v. Do without it, or say so.", denied)
}
