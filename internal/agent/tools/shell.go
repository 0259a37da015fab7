package tools

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"sync"
	"time"

	"bungyo/internal/access"
	"bungyo/internal/agent"
	"bungyo/internal/event"
	"bungyo/internal/repo/check"
	"bungyo/internal/sandbox"
)

// OutputLimit is the most bytes of a command's output that a model is given at once.
const OutputLimit = 6 << 10

// ErrDeclined says that a command that would have run unconfined was not approved.
var ErrDeclined = errors.New("this command has no approval")

// ErrUnconfined says that a command can neither be confined nor approved.
var ErrUnconfined = errors.New(
	"this machine cannot confine commands, and there is no terminal to ask about each; pass --no-sandbox to run them unconfined",
)

const shareReason = "Its servers then answer on your localhost, and your browser runs what they send, outside the sandbox."

// A Shell runs commands in the sandbox, asking the user where it must.
type Shell struct {
	Sandbox *sandbox.Sandbox
	Timeout time.Duration
	// CanAsk says that there is a user to ask.
	CanAsk bool
	// Approver decides what needs the user's approval.
	Approver event.Approver
	// Connections is needed only for commands that a model calls for.
	Connections *access.Gate
	// SecretFiles may be nil.
	SecretFiles SecretFiles
	// Unconfined is the user's choice to run commands with no sandbox.
	Unconfined bool

	needNetwork sync.Map // the command lines that have turned out to need the whole network
}

// Run carries out the run tool.
func (s *Shell) Run(ctx context.Context, private Copy, origin event.Origin, args RunArgs, logs *Logs) (agent.Result, error) {
	if strings.TrimSpace(args.Command) == "" {
		return agent.Result{}, agent.Mistake(`Give "command": one shell command line.`)
	}
	if err := sandbox.CheckLine(args.Command); err != nil {
		return agent.Result{}, agent.Mistakef("Not run: %v.", err)
	}
	if s.reachesOut(args) {
		need := event.Need{Access: event.AccessHost, Subject: args.Command, Origin: origin, Filtered: true}
		if err := s.Approver.Approve(ctx, need); err != nil {
			return agent.Result{}, agent.Refusal(origin, err)
		}
	}
	if args.Share {
		need := event.Need{Access: event.AccessShare, Subject: "sharing a page", Origin: origin, Detail: args.Command, Reason: shareReason}
		if err := s.Approver.Approve(ctx, need); err != nil {
			return agent.Result{}, shareRefusal(origin, err)
		}
	}
	use, err := s.useHosts(args.Call)
	if err != nil {
		return agent.Result{}, err
	}
	var log *check.Log
	var result sandbox.Result
	owed, err := s.untilAllowed(ctx, private, origin, args, func() (o outcome, err error) {
		log = &check.Log{}
		result, err = s.exec(ctx, private.View(), origin, args, use.mayBegin, log)
		result.Refusals = check.Relevant(result.Refusals, log)
		return outcome{failed: result.ExitCode != 0, refusals: result.Refusals, log: log, lasting: result.Connected}, err
	})
	if errors.Is(err, ErrDeclined) {
		return agent.Result{}, agent.Mistake("Not run: " + err.Error() + ".")
	}
	reply := CommandResult(result, log, logs)
	if args.Share && len(result.Pages) == 0 {
		reply.Text += "\n[Nothing is listening, so nothing is open to the user yet.]"
	}
	switch {
	case owed:
		reply.Text = notRerunNote + "\n" + reply.Text
	case len(result.Refusals) > 0:
		reply.Text = refusalNote(result, args) + "\n" + reply.Text
	}
	return reply, cmp.Or(err, use.failure())
}

// reachesOut reports whether a model's command could connect to anything beyond the sandbox.
func (s *Shell) reachesOut(args RunArgs) bool {
	mayInherit := args.Box != nil && args.Box.Busy() // from the command that started the box
	hasNetwork := (args.Network || mayInherit) && s.networkIsAllowed()
	return hasNetwork || len(s.Approver.Allowed(event.AccessHost)) > 0
}

// CommandResult tells a model how a command ended, and what it printed.
func CommandResult(ran sandbox.Result, log *check.Log, logs *Logs) agent.Result {
	output := logs.Output(log, ran.ExitCode != 0 || ran.TimedOut, OutputLimit)
	notes := boxNotes(ran, output, logs)
	if ran.TimedOut {
		status := fmt.Sprintf("timed out after %.0f s and was stopped; its output so far:", ran.Duration.Seconds())
		return agent.Result{Text: strings.TrimSpace(status+"\n"+output) + notes}
	}
	return agent.Result{
		Text:    strings.TrimSpace(fmt.Sprintf("exit %d\n%s", ran.ExitCode, output)) + notes,
		Command: &agent.CommandOutput{ExitCode: ran.ExitCode, Text: output},
	}
}

// Succeeded reports whether the text of a [CommandResult] says that the command exited with 0.
func Succeeded(result string) bool { return strings.HasPrefix(result, "exit 0") }

// Check runs an acceptance command, and asks the user for the hosts that it turns out to need.
// The copy must always be able to rewind.
func (s *Shell) Check(
	ctx context.Context,
	private Copy,
	origin event.Origin,
	a event.Acceptance,
	baseline *check.Result,
) (result check.Result, err error) {
	_, err = s.untilAllowed(ctx, private, origin, RunArgs{Command: a.Command}, func() (o outcome, err error) {
		result, err = check.Run(ctx, s.Runner(private.View(), origin, a, 0), a, baseline)
		failed := result.Verdict != check.Passed || len(result.Failed) > 0
		return outcome{failed: failed, refusals: result.Refusals, log: result.Log}, err
	})
	if err == nil && result.WouldBeExcused(baseline) {
		result.Refuse(s.withheld(result.Log))
	}
	return result, err
}

// Usable fails if no command could be run, so that a run can stop before it spends.
func (s *Shell) Usable() error {
	if !s.CanAsk && s.AsksEachTime() {
		return fmt.Errorf("%w. %s", ErrUnconfined, s.Sandbox.Probe().Advice)
	}
	return nil
}

// AsksEachTime reports whether no command can run without the user's answer.
func (s *Shell) AsksEachTime() bool { return !s.Unconfined && s.Sandbox.Probe().Tier == sandbox.None }

func (s *Shell) exec(
	ctx context.Context,
	view sandbox.View,
	origin event.Origin,
	args RunArgs,
	mayConnect func(host string) bool,
	output io.Writer,
) (sandbox.Result, error) {
	if err := s.approveUnconfined(ctx, origin, args.Command); err != nil {
		return sandbox.Result{}, err
	}
	_, needsNetwork := s.needNetwork.Load(args.Command)
	wantsNetwork := args.Network || needsNetwork
	return s.Sandbox.Run(ctx, view, sandbox.Command{
		Line:       args.Command,
		Timeout:    args.Within(s.Timeout),
		Hosts:      s.Approver.Allowed(event.AccessHost),
		Online:     args.Network,
		Network:    wantsNetwork && s.networkIsAllowed(),
		Output:     output,
		MayConnect: mayConnect,
		Box:        args.Box,
		Share:      args.OnPages,
	})
}

// approveUnconfined asks about a command if this machine cannot confine it.
func (s *Shell) approveUnconfined(ctx context.Context, origin event.Origin, line string) error {
	if err := s.Usable(); err != nil || !s.AsksEachTime() {
		return err
	}
	err := s.Approver.Approve(ctx, event.Need{
		Access: event.AccessUnconfined, Subject: line, Origin: origin, Detail: line, SingleUse: true,
		Reason: "This machine cannot confine commands, so this one would have all your access.",
	})
	if denied, ok := errors.AsType[*event.Denied](err); ok {
		return fmt.Errorf("%w: %w", ErrDeclined, denied)
	}
	return err
}
