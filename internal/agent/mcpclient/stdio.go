package mcpclient

import (
	"bufio"
	"bytes"
	"io"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/tidwall/gjson"

	"bungyo/internal/base/envvar"
	"bungyo/internal/base/procgroup"
)

// start starts a server that speaks on its standard input and output.
func (c *connection) start(s *Server) (mcp.Transport, error) {
	env := slices.Concat(s.options.Env, envvar.Map(s.expanded.Env).List())
	program := s.expanded.Command
	if found, ok := envvar.LookPath(env, program); ok && !strings.Contains(program, "/") {
		program = found
	}
	cmd := procgroup.Command(c.life, syscall.SIGKILL, grace, program, s.expanded.Args...)
	cmd.Dir = s.options.Dir
	cmd.Env = env
	cmd.Stderr = &c.stderr
	input, err := cmd.StdinPipe()
	if err != nil {
		return nil, err
	}
	output, err := cmd.StdoutPipe()
	if err != nil {
		return nil, err
	}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	messages, sink := io.Pipe()
	go func() { sink.CloseWithError(siftMessages(output, sink, &c.stderr)) }()
	return &mcp.IOTransport{Reader: messages, Writer: processInput{input, cmd, c.kill}}, nil
}

// siftMessages parts a server's messages from what else it prints, such as a banner or a log.
func siftMessages(output io.Reader, messages, other io.Writer) error {
	lines := bufio.NewScanner(output)
	lines.Buffer(nil, mcp.DefaultMaxLineLength)
	for lines.Scan() {
		line := append(bytes.Clone(bytes.TrimSpace(lines.Bytes())), '\n')
		message := line[max(0, bytes.IndexByte(line, '{')):] // a banner may lack its line end
		if !gjson.ValidBytes(message) || !gjson.GetBytes(message, "jsonrpc").Exists() {
			_, _ = other.Write(line) // it is a buffer
			continue
		}
		if _, err := messages.Write(message); err != nil {
			return err
		}
	}
	return lines.Err()
}

// A processInput is a server's standard input, whose end asks the server to stop.
type processInput struct {
	io.WriteCloser
	cmd  *exec.Cmd
	kill func()
}

// Close waits for the server to end, and kills it if it does not.
func (p processInput) Close() error {
	defer time.AfterFunc(grace, p.kill).Stop()
	_ = p.WriteCloser.Close() // it fails only if the server has gone
	return p.cmd.Wait()
}
