// Package testterm gives tests a real pseudo-terminal with an emulated screen
// behind it, so that they see what a user would.
package testterm

import (
	"bytes"
	"io"
	"os"
	"os/exec"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/charmbracelet/x/vt"
	"github.com/creack/pty"
)

// patience is how long a test waits for the screen. It is met only by one that fails.
const patience = 30 * time.Second

// A Terminal is a pseudo-terminal and its screen. Its methods fail the test on any error.
type Terminal struct {
	// TTY is the program's end.
	TTY *os.File

	t       testing.TB
	pty     *os.File
	changed chan struct{}

	mu     sync.Mutex
	screen *vt.Emulator
	raw    bytes.Buffer
}

// Open returns a terminal of this size, which is closed when the test ends.
func Open(t testing.TB, columns, rows int) *Terminal {
	t.Helper()
	ours, theirs, err := pty.Open()
	if err != nil {
		t.Skipf("no pseudo-terminal here: %v", err)
	}
	term := &Terminal{TTY: theirs, t: t, pty: ours, changed: make(chan struct{}, 1), screen: vt.NewEmulator(columns, rows)}
	term.Resize(columns, rows)
	go io.Copy(ours, term.screen)  //nolint:errcheck // the screen's answers to queries, until it closes
	go io.Copy(output{term}, ours) //nolint:errcheck // until the terminal closes
	t.Cleanup(func() {
		theirs.Close()
		ours.Close()
		term.screen.InputPipe().(io.Closer).Close()
	})
	return term
}

type output struct{ *Terminal }

func (o output) Write(p []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.raw.Write(p)
	select {
	case o.changed <- struct{}{}:
	default:
	}
	return o.screen.Write(p)
}

// Start starts a command with the terminal as its controlling one. It is killed
// when the test ends.
func (term *Terminal) Start(cmd *exec.Cmd) {
	term.t.Helper()
	cmd.Stdin = term.TTY
	cmd.Stdout = term.TTY
	cmd.Stderr = term.TTY
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Setctty: true}
	term.must(cmd.Start())
	term.t.Cleanup(func() { _, _ = cmd.Process.Kill(), cmd.Wait() })
}

// Type sends keys as a terminal would: "\r" is enter and "\x1b" is esc.
func (term *Terminal) Type(keys string) {
	term.t.Helper()
	_, err := term.pty.WriteString(keys)
	term.must(err)
}

// HangUp closes the terminal's end, as when its window is closed.
func (term *Terminal) HangUp() { term.must(term.pty.Close()) }

// Paste sends text as a bracketed paste.
func (term *Terminal) Paste(text string) { term.Type("\x1b[200~" + text + "\x1b[201~") }

// Resize changes the size of the window.
func (term *Terminal) Resize(columns, rows int) {
	term.t.Helper()
	term.mu.Lock()
	defer term.mu.Unlock()
	term.screen.Resize(columns, rows)
	term.must(pty.Setsize(term.TTY, &pty.Winsize{Cols: uint16(columns), Rows: uint16(rows)}))
}

// Text returns the scrollback and the screen, without styles or trailing spaces.
func (term *Terminal) Text() string {
	term.mu.Lock()
	defer term.mu.Unlock()
	var rows []string
	for _, line := range term.screen.Scrollback().Lines() {
		rows = append(rows, line.String())
	}
	rows = append(rows, strings.Split(term.screen.String(), "\n")...)
	for i, row := range rows {
		rows[i] = strings.TrimRight(row, " ")
	}
	return strings.TrimRight(strings.Join(rows, "\n"), "\n")
}

// With lends the emulator, for its cells and colours.
func (term *Terminal) With(use func(*vt.Emulator)) {
	term.mu.Lock()
	defer term.mu.Unlock()
	use(term.screen)
}

// Forget empties the scrollback.
func (term *Terminal) Forget() {
	term.mu.Lock()
	defer term.mu.Unlock()
	term.screen.ClearScrollback()
}

// Raw returns every byte that was written to the terminal.
func (term *Terminal) Raw() string {
	term.mu.Lock()
	defer term.mu.Unlock()
	return term.raw.String()
}

// Caret returns what is left of the cursor on its row, or "" if the cursor is hidden.
func (term *Terminal) Caret() string {
	term.mu.Lock()
	defer term.mu.Unlock()
	var left strings.Builder
	for at, x := term.screen.CursorPosition(), 0; x < at.X && !term.screen.CursorHidden(); x++ {
		left.WriteString(term.screen.CellAt(x, at.Y).Content)
	}
	return left.String()
}

// Expect waits until the scrollback and the screen hold each of the texts.
func (term *Terminal) Expect(texts ...string) {
	term.t.Helper()
	for _, text := range texts {
		term.Until(text, func() bool { return strings.Contains(term.Text(), text) })
	}
}

// ExpectCaret waits until [Terminal.Caret] is left.
func (term *Terminal) ExpectCaret(left string) {
	term.t.Helper()
	term.Until("the cursor after "+left, func() bool { return term.Caret() == left })
}

// Until waits for a condition, which it tests when the screen changes, and now and then.
func (term *Terminal) Until(what string, holds func() bool) {
	term.t.Helper()
	for deadline := time.After(patience); !holds(); {
		select {
		case <-term.changed:
		case <-time.After(100 * time.Millisecond):
		case <-deadline:
			term.t.Fatalf("waited in vain for %q; the cursor is after %q in:\n%s", what, term.Caret(), term.Text())
		}
	}
}

// Modes returns the terminal's settings, in a form that can be compared.
func (term *Terminal) Modes() string {
	term.t.Helper()
	stty := exec.Command("stty", "-g")
	stty.Stdin = term.TTY
	modes, err := stty.Output()
	term.must(err)
	return string(modes)
}

func (term *Terminal) must(err error) {
	term.t.Helper()
	if err != nil {
		term.t.Fatal(err)
	}
}
