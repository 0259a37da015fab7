package acp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	sdk "github.com/coder/acp-go-sdk"

	"bungyo/internal/event"
	"bungyo/internal/session"
	"bungyo/internal/session/input"
)

// A thread is one session that the editor has open.
type thread struct {
	editor   *sdk.AgentSideConnection
	hasForms bool
	id       sdk.SessionId
	session  *session.Session
	life     context.Context
	end      context.CancelFunc

	busy     sync.Mutex // held for a prompt
	warnings []string   // wait for the first prompt

	streamed    answer
	running     map[sdk.ToolCallId]bool
	reads       map[event.Origin]readList // those that can still grow
	plan        []sdk.PlanEntry
	delegations []string // of the plan's entries
	context     int64    // the tokens of the orchestrator's last prompt
}

// open opens the thread's session, and shows its past.
func (t *thread) open(ctx context.Context, options session.Options) (err error) {
	options.Sink = t.show
	options.Ask = t.ask
	if t.session, err = session.Open(ctx, options); err != nil {
		return err
	}
	past, err := t.session.WholeHistory(ctx)
	err = cmp.Or(err, t.session.Check(session.Input{}))
	if err == nil && options.Resume == "" {
		err = t.session.Keep()
	}
	if err != nil {
		return errors.Join(err, t.session.Close())
	}
	t.life, t.end = context.WithCancel(context.Background())
	for _, e := range past {
		if request, ok := e.Body.(event.Request); ok {
			t.send(sdk.UpdateUserMessageText(inert(event.Typed(request.Text))))
		}
		t.show(e)
	}
	return nil
}

func (t *thread) close() error {
	t.end()
	t.busy.Lock()
	defer t.busy.Unlock()
	return t.session.Close()
}

// prompt answers one message. What goes wrong is said in the thread, where the user can go on from it.
func (t *thread) prompt(ctx context.Context, blocks []sdk.ContentBlock) sdk.StopReason {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	defer context.AfterFunc(t.life, stop)()
	t.busy.Lock()
	defer t.busy.Unlock()
	if ctx.Err() != nil {
		return sdk.StopReasonCancelled
	}
	for _, warning := range t.warnings {
		t.show(event.Warning(warning))
	}
	t.warnings = nil
	in, err := t.input(blocks)
	if err == nil {
		err = errors.Join(t.answer(ctx, in), t.keepChoices())
	}
	if ctx.Err() != nil {
		return sdk.StopReasonCancelled
	}
	if err != nil {
		t.say(err.Error())
	}
	return sdk.StopReasonEndTurn
}

func (t *thread) answer(ctx context.Context, in session.Input) error {
	call, err := input.Parse(in, t.session)
	switch {
	case err != nil:
		return err
	case call.Action == input.ResumeSession && call.Arg == "": // the editor lists the sessions, so here it goes on with this one
		if t.session.PlanWaits() {
			err = t.choose(modeOption, workMode)
		}
		in.Text = ""
		t.session.Run(ctx, in)
		return err
	case call.Action == input.TryWork:
		return t.try(ctx, call.Arg)
	case call.Action != input.NoAction:
		return fmt.Errorf("%s is the editor's job here: use its menus, or type / to list the commands", call.Name)
	}
	result, err := call.Do(ctx, t.session)
	t.commandResult(result)
	if result.Send != nil {
		t.session.Run(ctx, *result.Send)
	}
	return err
}

// try carries out /try, until the command ends or the user stops the turn. With no command, it stops a shared page.
func (t *thread) try(ctx context.Context, arguments string) error {
	if arguments == "" && len(t.session.Pages()) > 0 {
		t.session.StopSharing()
		t.say("Stopped.")
		return nil
	}
	try := session.ParseTry(arguments)
	try.Tell = func(line string) { t.say("\n" + line) }
	try.Print = func(line string) {
		t.write("    " + line + "\n")    // a code block that no text can close
		time.Sleep(2 * time.Millisecond) // a flood must not outrun the editor
	}
	return t.session.Try(ctx, try)
}

func (t *thread) offerCommands() {
	commands := slices.DeleteFunc(input.Commands(), func(c input.Command) bool {
		return c.Action != input.NoAction && c.Action != input.TryWork
	})
	commands = append(commands, input.Command{Name: "/resume", Help: "go on with stopped work, or carry out the plan"})
	var update sdk.SessionAvailableCommandsUpdate
	for _, c := range append(commands, t.session.CustomCommands()...) {
		offered := sdk.AvailableCommand{Name: strings.TrimPrefix(c.Name, "/"), Description: c.Help}
		if c.Args != "" {
			offered.Input = &sdk.AvailableCommandInput{Unstructured: &sdk.UnstructuredCommandInput{Hint: c.Args}}
		}
		update.AvailableCommands = append(update.AvailableCommands, offered)
	}
	t.send(sdk.SessionUpdate{AvailableCommandsUpdate: &update})
}
