package tui

import (
	"context"
	"sync"
	"time"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/colorprofile"
	"github.com/charmbracelet/x/ansi"

	"bungyo/internal/event"
	"bungyo/internal/session/input"
)

// frameTime is how often the frame is redrawn while something is going on.
const frameTime = 50 * time.Millisecond

// awayTime is how long after the last key the user may be looking elsewhere.
const awayTime = 10 * time.Second

// The model is touched only by Bubble Tea's goroutine. Others post to its inbox.
type model struct {
	opts    Options
	session Session
	inbox   *inbox
	ctx     context.Context // ends all jobs
	endJobs context.CancelFunc
	jobs    sync.WaitGroup

	out          scrollback
	profile      colorprofile.Profile
	height       int
	frameHeight  int
	prints       int
	printing     bool // a printMsg is on its way
	ticking      bool
	begun        bool
	sized        bool
	awaitsColour bool

	job        *job
	attempt    *attempt
	trying     sync.Mutex // held by the attempt that runs, since the next may need its port
	stream     stream
	activity   activity
	steers     []event.Said       // the session's unheard and queued words, as last read
	unrecorded string             // the run's request, until the session has it on record
	outputs    []event.Attachment // of !commands, for the next request
	unfinished bool               // the last run left work to go on with
	planned    bool               // the last run stopped at a plan
	bill       event.Bill
	earlierUSD float64 // spent before the session was resumed, and so outside the budget
	budget     float64
	branch     string
	context    int       // the tokens of the orchestrator's latest prompt
	lastAnswer string    // for /copy
	pending    []tea.Cmd // for the end of this update

	editor      *editor
	completions menu
	commands    []input.Command // for completion
	mentioning  bool
	files       fileList
	prompt      *prompt
	setAside    string // the input, while a prompt has the use of it
	picker      *picker
	lastKey     time.Time
	hint        string // shown until the next key
	quitting    bool
}

// A job is the one thing at a time that the user waits for, and that esc interrupts.
type job struct {
	label    string // empty for a run of the session
	began    time.Time
	cancel   context.CancelFunc
	stopping bool
}

type tickMsg struct{}

func newModel(ctx context.Context, opts Options) (*model, error) {
	m := &model{
		opts: opts, inbox: &inbox{ready: make(chan struct{}, 1)}, profile: colorProfile(opts.Env),
		out: newScrollback(), editor: newEditor(),
	}
	var err error
	if m.session, err = opts.Open(ctx, opts.Resume, m.sink, m.ask); err != nil {
		return nil, err
	}
	m.session.SetPlan(opts.Plan || m.session.Planning())
	m.ctx, m.endJobs = context.WithCancel(ctx)
	m.out.explainedLanding = opts.Demo // its /undo cannot be used
	m.resize(80, 24)
	return m, nil
}

func (m *model) close() error {
	m.endJobs()
	m.jobs.Wait()
	m.inbox.post(func() {}) // releases the goroutine that waits on it
	return m.session.Close()
}

// Init implements [tea.Model].
func (m *model) Init() tea.Cmd {
	if m.profile < colorprofile.ANSI256 {
		return nil
	}
	// A resumed session begins with its past diffs, which need the colour. Not every terminal tells it.
	m.awaitsColour = m.opts.Resume != "" && m.opts.Request == ""
	giveUp := tea.Tick(2*frameTime, func(time.Time) tea.Msg { return tea.BackgroundColorMsg{} })
	return tea.Batch(tea.RequestBackgroundColor, giveUp)
}

// Update implements [tea.Model].
func (m *model) Update(msg tea.Msg) (tea.Model, tea.Cmd) {
	var cmd tea.Cmd
	switch msg := msg.(type) {
	case tea.WindowSizeMsg:
		m.resize(msg.Width, msg.Height)
		m.sized = true
	case tea.BackgroundColorMsg:
		m.awaitsColour = false
		if msg.Color != nil {
			m.out.theme = themeFor(msg, m.profile)
		}
	case inboxMsg:
		for _, apply := range msg {
			apply()
		}
		cmd = m.inbox.wait
	case tickMsg:
		m.ticking = false
		m.stream.render(&m.out, m.streamHeight())
		m.openPrompt()
	case tea.KeyPressMsg:
		cmd = m.press(msg)
	case tea.PasteMsg:
		m.paste(msg.Content)
	}
	if !m.begun && m.sized && !m.awaitsColour {
		m.begin()
	}
	cmds := append([]tea.Cmd{cmd, m.keepTicking(), m.drain()}, m.pending...)
	m.pending = nil
	return m, tea.Batch(cmds...)
}

// awaitUser rings the bell, and has the terminals that know OSC 9 show a message on the desktop, unless the user is at the keyboard.
func (m *model) awaitUser() {
	if time.Since(m.lastKey) > awayTime && !m.quitting {
		m.pending = append(m.pending, tea.Raw(ansi.Notify("bungyo is waiting for you")+"\a"))
	}
}

func (m *model) loadBranch() {
	current := m.session
	m.background(func(ctx context.Context) func() {
		branch := current.Branch(ctx)
		return func() { m.branch = branch }
	})
}

func (m *model) keepTicking() tea.Cmd {
	if m.job == nil || m.ticking {
		return nil
	}
	m.ticking = true
	return tea.Tick(frameTime, func(time.Time) tea.Msg { return tickMsg{} })
}

// drain prints what is finished, and leaves once all is.
func (m *model) drain() tea.Cmd {
	switch {
	case m.printing || !m.begun:
	case len(m.out.rows) > 0:
		m.printing = true
		return func() tea.Msg { return printMsg{} }
	case m.quitting && m.job == nil:
		return tea.Quit
	}
	return nil
}

func (m *model) resize(width, height int) {
	m.out.width = width
	m.height = height
	m.stream.stale = true
	m.editor.resize(width, height)
}

// begin runs once the terminal's size is known.
func (m *model) begin() {
	m.begun = true
	m.pending = append(m.pending, m.inbox.wait)
	m.banner()
	m.useSession(m.session)
	m.loadHistory()
	m.loadBranch()
	switch {
	case m.opts.Pick:
		m.printError(m.ctx, m.resume(""))
		m.complete()
	case m.opts.Request != "":
		if err := m.send(m.opts.Request); err != nil {
			m.out.fail(err)
			m.editor.paste(m.opts.Request)
		}
	}
}

func (m *model) loadHistory() {
	current := m.session
	m.background(func(context.Context) func() {
		past, err := current.Requests()
		return func() {
			m.editor.history = append(past, m.editor.history...)
			if err != nil {
				m.hint = "cannot read the history: " + err.Error()
			}
		}
	})
}

// background runs work on a goroutine of its own, and then what it returns on the model's.
func (m *model) background(work func(context.Context) func()) {
	m.jobs.Go(func() { m.inbox.post(work(m.ctx)) })
}

// foreground runs work as the job. There must be none yet.
func (m *model) foreground(label string, work func(context.Context) func()) {
	ctx, cancel := context.WithCancel(m.ctx)
	m.job = &job{label: label, began: time.Now(), cancel: cancel}
	m.background(func(context.Context) func() {
		then := work(ctx)
		return func() {
			defer cancel()
			m.job = nil
			m.activity = activity{}
			then()
			switch {
			case m.quitting:
				m.printClosing()
			case m.opts.Demo:
				m.quit()
			case m.job == nil:
				m.loadBranch()
				m.awaitUser()
			}
		}
	})
}

func (m *model) running() bool { return m.job != nil && m.job.label == "" }

func (m *model) interrupt() {
	if m.job != nil {
		m.job.stopping = true
		m.job.cancel()
	}
}

func (m *model) quit() {
	if m.quitting {
		return
	}
	m.quitting = true
	m.interrupt()
	if m.job == nil {
		m.printClosing()
	}
}

// printError says why a job failed. It prints nothing if err is nil.
func (m *model) printError(ctx context.Context, err error) {
	switch {
	case err != nil && ctx.Err() != nil:
		m.out.item(warn.paint("■ "), "interrupted")
	case err != nil:
		m.out.fail(err)
	}
}
