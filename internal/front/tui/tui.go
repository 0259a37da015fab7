// Package tui is bungyo's interactive front end.
//
// It runs inline: finished output is printed once to the terminal's own
// scrollback, and only the rows around the input are redrawn, so a frame costs
// the same however long the session is. No control sequence from a model, file
// or command reaches the terminal. It shows events and passes on what the user
// says; every decision about the work is the session's.
package tui

import (
	"cmp"
	"context"
	"errors"
	"io"
	"sync"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/colorprofile"

	"bungyo/internal/base/envvar"
	"bungyo/internal/event"
	"bungyo/internal/session"
	"bungyo/internal/session/input"
)

// A Session is what the front end uses of a [session.Session].
type Session interface {
	input.Target
	Check(in Input) error
	Run(ctx context.Context, in Input) event.Result
	Steer(text string) error
	Queue(text string) error
	Withdraw() (string, error)
	Waiting() ([]event.Said, error)
	ID() string
	Root() string
	Branch(ctx context.Context) string
	History(last int) ([]event.Event, error)
	Sessions(limit int) ([]session.Info, error)
	Requests() ([]string, error)
	Files(ctx context.Context) ([]string, error)
	SetUpSummary() string
	PlanWaits() bool
	Try(ctx context.Context, try session.Try) error
	Pages() []string
	StopSharing()
	Close() error
}

// Input is one request. An empty one goes on with unfinished work.
type Input = session.Input

// Options say which session to show, and on which terminal.
type Options struct {
	// Open opens the session with this id, or a new one if id is empty.
	Open func(ctx context.Context, id string, sink func(event.Event), ask event.Asker) (Session, error)
	// Resume is the session to begin with. Pick offers the past ones instead.
	Resume string
	Pick   bool
	// Request is sent at once, unless it is empty.
	Request string
	Plan    bool
	NoApply bool
	// Verbose also shows what the implementer says.
	Verbose bool
	// Demo takes no input but the request, and leaves when that is done.
	Demo bool

	Version string
	// Dir is where the user's own commands run.
	Dir string
	Env []string
	In  io.Reader
	Out io.Writer
}

// Run takes the terminal until the user leaves or ctx ends; signals are the
// caller's to catch. By the time it returns, work in progress has been
// interrupted and kept, and the terminal is as it was.
func Run(ctx context.Context, opts Options) (err error) {
	m, err := newModel(ctx, opts)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, m.close()) }()
	release, err := guard(opts.Out, opts.Env)
	if err != nil {
		return err
	}
	defer release()
	defer context.AfterFunc(ctx, func() { m.inbox.post(m.quit) })()

	_, err = tea.NewProgram(m,
		tea.WithInput(opts.In), tea.WithOutput(opts.Out), tea.WithEnvironment(opts.Env),
		tea.WithColorProfile(m.profile), tea.WithoutSignalHandler(), tea.WithFilter(m.nextPrint),
	).Run()
	return cmp.Or(ctx.Err(), err)
}

// colorProfile takes any value of NO_COLOR, where the library takes only a true one.
func colorProfile(env []string) colorprofile.Profile {
	if envvar.Get(env, "NO_COLOR") != "" {
		return colorprofile.ASCII
	}
	return colorprofile.Env(env)
}

// An inbox carries work from other goroutines to the model's, in order. Posting
// never blocks, so a session may emit events from a call that the model makes.
type inbox struct {
	mu    sync.Mutex
	queue inboxMsg
	ready chan struct{}
}

// An inboxMsg is the functions that were posted since the last one.
type inboxMsg []func()

func (b *inbox) post(f func()) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.queue = append(b.queue, f)
	select {
	case b.ready <- struct{}{}:
	default:
	}
}

// wait returns all that has been posted, so that a burst of events draws one frame.
func (b *inbox) wait() tea.Msg {
	<-b.ready
	b.mu.Lock()
	defer b.mu.Unlock()
	queue := b.queue
	b.queue = nil
	return queue
}
