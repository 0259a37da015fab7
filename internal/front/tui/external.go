package tui

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"

	tea "charm.land/bubbletea/v2"

	"bungyo/internal/base/envvar"
)

// editOutside gives the input to the user's own editor, and takes back what they save.
func (m *model) editOutside() tea.Cmd {
	file, err := os.CreateTemp("", "bungyo-*.md")
	if err == nil {
		_, err = file.WriteString(m.editor.unfold(m.editor.typed()))
		err = errors.Join(err, file.Close())
	}
	if err != nil {
		m.out.fail(err)
		return nil
	}
	program := cmp.Or(envvar.Get(m.opts.Env, "VISUAL"), envvar.Get(m.opts.Env, "EDITOR"), "vi")
	cmd := exec.Command("/bin/sh", "-c", program+` "$1"`, "sh", file.Name()) // the variable may hold arguments
	cmd.Dir = m.opts.Dir
	cmd.Env = m.opts.Env
	return tea.ExecProcess(cmd, func(err error) tea.Msg {
		defer os.Remove(file.Name())
		saved, readErr := os.ReadFile(file.Name())
		m.inbox.post(func() {
			if err := cmp.Or(err, readErr); err != nil {
				m.out.fail(fmt.Errorf("%s: %w; the input is as it was", program, err))
				return
			}
			m.editor.replace(strings.TrimRight(strings.TrimPrefix(string(saved), "\uFEFF"), "\r\n"))
		})
		return nil
	})
}
