package delegation

import (
	"context"

	"bungyo/internal/agent"
	"bungyo/internal/event"
	"bungyo/internal/repo/check"
	"bungyo/internal/sandbox"
)

// A checkRun is a check that has run in the delegation's copy since that was renewed.
type checkRun struct {
	origin     event.Origin
	step       string
	acceptance event.Acceptance
	baseline   *check.Result
}

// A checkCopy is the delegation's copy, as a check uses it. No model could take over a check that must run again,
// so there is always a way back: a renewed copy, and the earlier checks, which may build what this one needs.
type checkCopy struct{ d *delegation }

func (c checkCopy) View() sandbox.View { return c.d.workdir.copy.View() }

func (c checkCopy) Mark(context.Context) func(context.Context) (bool, error) { return c.rewind }

func (c checkCopy) rewind(ctx context.Context) (bool, error) {
	w := &c.d.workdir
	earlier := w.checkRuns
	if err := w.renew(ctx, w.renewed.From, w.renewed.To); err != nil {
		return false, err
	}
	for _, r := range earlier {
		if _, err := c.d.runCheck(ctx, r.origin, r.step, r.acceptance, r.baseline); err != nil {
			return false, err
		}
	}
	w.markChanged()
	w.ranChecks = true
	return true, nil
}

// Retry goes on with a delegation that a set-up fault stopped. The brief is as it was, so the implementer is told
// nothing, and no turn that it has taken is paid for again.
func (m *Manager) Retry(ctx context.Context, call agent.Call, id string) (agent.Result, error) {
	return m.act(ctx, call, id, func(d *delegation) error {
		if err := d.catchUp(ctx); err != nil {
			return err
		}
		d.rec.toWork()
		return nil
	})
}
