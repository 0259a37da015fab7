package cli

import (
	"fmt"
	"io"
	"os"
	"strings"
	"sync"

	"github.com/charmbracelet/x/ansi"
	"golang.org/x/term"

	"bungyo/internal/base/text"
	"bungyo/internal/front/report"
	"bungyo/internal/queue"
)

// A bar shows the progress of many jobs: a line for each piece of news and, on a terminal, a line for each job and a bar below them.
type bar struct {
	w    io.Writer
	live bool
	mu   sync.Mutex
	rows int // drawn above the bar
}

func newBar(w io.Writer, env []string) *bar {
	return &bar{w: w, live: canRedraw(w, env)}
}

func (b *bar) show(p queue.Progress) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.erase()
	if p.Message != "" {
		fmt.Fprintf(b.w, "[%d/%d] %s\n", p.Done, p.Total, text.Line(p.Message, 300))
	}
	if !b.live {
		return
	}
	const width = 20
	filled := width * p.Done / max(1, p.Total)
	line := fmt.Sprintf("%s [%s%s] %d/%d", p.Stage, strings.Repeat("#", filled), strings.Repeat("-", width-filled), p.Done, p.Total)
	if p.SpentUSD > 0 {
		line += " " + report.Amount(p.SpentUSD)
	}
	_, height, _ := term.GetSize(int(b.w.(*os.File).Fd())) // without it, only the bar is drawn
	b.rows = max(0, min(len(p.Running), height-2))
	fmt.Fprint(b.w, ansi.ResetModeAutoWrap, strings.Join(append(p.Running[:b.rows], line), "\n"), ansi.SetModeAutoWrap)
}

func (b *bar) erase() {
	if b.live {
		fmt.Fprint(b.w, "\r", strings.Repeat(ansi.CursorUp(1), b.rows), ansi.EraseScreenBelow)
		b.rows = 0
	}
}
