package e2e

import (
	"cmp"
	"flag"
	"fmt"
	"html"
	"image/color"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"charm.land/lipgloss/v2"
	uv "github.com/charmbracelet/ultraviolet"
	"github.com/charmbracelet/x/ansi"
	"github.com/charmbracelet/x/vt"

	"bungyo/internal/event"
	"bungyo/internal/fakellm"
	"bungyo/internal/testkit/testrepo"
	"bungyo/internal/testkit/testterm"
)

var pictures = flag.String("pictures", "", "the absolute `directory` to which TestPictures writes; it needs chromium and python3")

// A look is a kind of terminal. Its colours are the background, the text, and then red to cyan.
type look struct {
	name, colours string
	env           []string
}

const (
	darkColours  = "#1c1d22 #d8dbe0 #e5707a #98c379 #e5c07b #61afef #c88ae0 #56b6c2"
	lightColours = "#ffffff #24292f #cf222e #116329 #8a5a00 #0969da #8250df #1b7c83"
)

var darkLook = look{"dark", darkColours, []string{"TERM=xterm-256color", "COLORTERM=truecolor"}}

var looks = []look{
	darkLook,
	{"light", lightColours, darkLook.env},
	{"dark256", darkColours, []string{"TERM=xterm-256color"}},
	{"light16", lightColours, []string{"TERM=xterm"}},
	{"plain", darkColours, []string{"TERM=xterm", "NO_COLOR=1"}},
}

// open starts a command in such a terminal, which is tall enough not to scroll.
func (l look) open(t *testing.T, cmd *exec.Cmd, columns int) terminal {
	term := terminal{Terminal: testterm.Open(t, columns, 60), cmd: cmd, t: t}
	term.With(func(screen *vt.Emulator) { screen.SetDefaultBackgroundColor(lipgloss.Color(l.css(nil, 0))) })
	cmd.Env = append(cmd.Env, l.env...)
	term.Start(cmd)
	return term
}

// css writes a cell's colour. If it has none, that is the look's colour with this index.
func (l look) css(c color.Color, otherwise int) string {
	colours := strings.Fields(l.colours)
	if basic, ok := c.(ansi.BasicColor); ok && 1 <= basic%8 && basic%8 <= 6 {
		return colours[1+basic%8]
	}
	if c == nil {
		return colours[otherwise]
	}
	r, g, b, _ := c.RGBA()
	return fmt.Sprintf("#%02x%02x%02x", r>>8, g>>8, b>>8)
}

func (l look) cell(c *uv.Cell) string {
	text, background := l.css(c.Style.Fg, 1), l.css(c.Style.Bg, 0)
	has := func(attribute uint8) bool { return c.Style.Attrs&attribute != 0 }
	if has(uv.AttrReverse) {
		text, background = background, text
	}
	if has(uv.AttrFaint) {
		text += "99"
	}
	css := fmt.Sprintf("width:%dpx;color:%s;background:%s", 9*c.Width, text, background)
	if has(uv.AttrBold) {
		css += ";font-weight:bold"
	}
	if has(uv.AttrItalic) {
		css += ";font-style:italic"
	}
	return fmt.Sprintf(`<span style="%s">%s</span>`, css, html.EscapeString(cmp.Or(c.Content, " ")))
}

// photograph saves the screen as a PNG file.
func (l look) photograph(t *testing.T, term terminal, file string) {
	rows, columns := strings.Count(term.Text(), "\n")+1, 0
	var page strings.Builder
	fmt.Fprintf(
		&page,
		`<meta charset="utf-8"><body style="margin:18px;font:15px/20px monospace;white-space:pre;background:%s">`,
		l.css(nil, 0),
	)
	term.With(func(screen *vt.Emulator) {
		columns = screen.Width()
		for y := range min(rows, screen.Height()) {
			page.WriteString(`<div style="display:flex;height:20px">`)
			for x := range columns {
				page.WriteString(l.cell(screen.CellAt(x, y)))
			}
			page.WriteString("</div>")
		}
	})
	dir := t.TempDir()
	writeFile(t, filepath.Join(dir, "screen.html"), page.String())
	browser := exec.CommandContext(t.Context(), "chromium", "--headless", "--no-sandbox", "--disable-gpu", "--hide-scrollbars",
		"--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND", "--force-device-scale-factor=2",
		fmt.Sprintf("--window-size=%d,%d", 9*columns+36, 20*rows+36), "--screenshot="+file, "file://"+dir+"/screen.html")
	browser.Env = []string{"HOME=" + dir, "PATH=" + os.Getenv("PATH")}
	if out, err := browser.CombinedOutput(); err != nil {
		t.Fatalf("chromium: %v\n%s", err, out)
	}
}

const (
	fetchBefore = `def fetch(send, request):
    """Send a request, and return its response."""
    response = send(request, timeout=10)
    return response
`
	fetchTest = `import unittest
from client import fetch

class Fetch(unittest.TestCase):
    def test_retries(self):
        statuses = iter([503, 200])
        self.assertEqual(fetch(lambda *a, **k: {"status": next(statuses)}, {"method": "GET"})["status"], 200)
`
	retryLoop = `    for attempt in range(3):
        response = send(request, timeout=10 * 2**attempt)
        if response["status"] < 500:
            break`
	retryRequest = "retry requests that fail with a server error"
)

func retryProject() testrepo.Files {
	return testrepo.Files{"client.py": fetchBefore, "test_client.py": fetchTest, ".gitignore": "__pycache__\n"}
}

func retryCast() fakellm.Cast {
	brief := event.Brief{
		Spec:  "Make fetch try up to three times while the status is 5xx.",
		Files: []string{"client.py"}, Writes: []string{"client.py"}, Acceptance: []event.Acceptance{{Command: "python3 -m unittest"}},
	}
	twice := event.Finding{File: "client.py", Line: 5, Severity: "major", Confidence: "high",
		Problem: "A POST is sent again too, and could be carried out twice."}
	const condition = `        if response["status"] < 500`
	return fakellm.Cast{
		Scout: fakellm.Script(read("client.py", "test_client.py"), use("report", map[string]string{"answer": "fetch sends once."})),
		Orchestrator: fakellm.Script(
			implement(brief),
			review("d1", twice),
			use(
				"review",
				verdict{ID: "d1", Findings: []event.Finding{}, Reply: "`fetch` now tries three times on a 5xx status, but never repeats a POST."},
			),
		),
		Implementer: fakellm.Script(
			replace("client.py", "    response = send(request, timeout=10)", strings.ReplaceAll(retryLoop, "\n", "\n+")), done,
			replace("client.py", condition+":", condition+` or request["method"] == "POST":`), done),
	}
}

// TestPictures takes pictures of one change. docs/internals/architecture.md has the command that renews its picture.
func TestPictures(t *testing.T) {
	if *pictures == "" {
		t.Skip("needs -pictures")
	}
	for _, l := range looks {
		for _, columns := range []int{80, 160} {
			name := fmt.Sprint(l.name, "-", columns)
			t.Run(name, func(t *testing.T) {
				w := newWorld(t, retryProject(), retryCast())
				project := filepath.Join(w.Home, "httpkit") // so that the banner has a short path
				if err := os.Rename(w.Dir, project); err != nil {
					t.Fatal(err)
				}
				w.Dir = project
				term := l.open(t, w.command(retryRequest), columns)
				term.Expect("d1 landed", "  done", idle)
				l.photograph(t, term, filepath.Join(*pictures, name+".png"))
			})
		}
	}
}
