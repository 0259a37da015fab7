package workspace

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sync/errgroup"

	"bungyo/internal/base/envvar"
	"bungyo/internal/base/text"
)

// A git runs the git program on one repository.
type git struct {
	program, dir string
	env, flags   []string
	waitDelay    time.Duration // how long a hook's children may keep the output open; zero means no limit
	ownGroup     bool          // it runs in a process group of its own
}

// userVariables are the prefixes of git's variables that describe the user. The
// others redirect or reshape a command, as when bungyo is started from a hook.
var userVariables = []string{
	"GIT_CONFIG_", "GIT_AUTHOR_", "GIT_COMMITTER_", "GIT_EXEC_PATH=", "GIT_ATTR_NOSYSTEM=",
	"GIT_CEILING_DIRECTORIES=", "GIT_DISCOVERY_ACROSS_FILESYSTEM=", "GIT_LFS_", "GIT_SSH",
}

// userGit returns git with the user's configuration, set so that a command that reads writes nothing.
func userGit(dir string, environ []string) (git, error) {
	g := git{dir: dir, flags: []string{"-c", "core.fsmonitor="}}
	g.env = append(without(environ, "GIT_", userVariables...), "GIT_OPTIONAL_LOCKS=0", "LANGUAGE=en") // a full disk is known by git's words
	var found bool
	if g.program, found = envvar.LookPath(g.env, "git"); !found {
		return g, ErrNoGit
	}
	return g, nil
}

// without removes from environ the variables that start with prefix, and keeps the exceptions.
func without(environ []string, prefix string, exceptions ...string) []string {
	return slices.DeleteFunc(slices.Clone(environ), func(v string) bool {
		return strings.HasPrefix(v, prefix) && !slices.ContainsFunc(exceptions, func(e string) bool { return strings.HasPrefix(v, e) })
	})
}

func (g git) in(dir string) git {
	g.dir = dir
	return g
}

func (g git) withEnv(env ...string) git {
	g.env = slices.Concat(g.env, env)
	return g
}

func (g git) withFlags(flags ...string) git {
	g.flags = slices.Concat(g.flags, flags)
	return g
}

func (g git) run(ctx context.Context, args ...string) (string, error) {
	return g.feed(ctx, nil, args...)
}

// line runs git for an answer of one line.
func (g git) line(ctx context.Context, args ...string) (string, error) {
	out, err := g.run(ctx, args...)
	return strings.TrimSuffix(out, "\n"), err
}

// feed runs git on an input. The output is returned even if git fails.
func (g git) feed(ctx context.Context, stdin io.Reader, args ...string) (string, error) {
	var out strings.Builder
	err := g.pipe(ctx, stdin, &out, args...)
	return out.String(), err
}

func (g git) pipe(ctx context.Context, stdin io.Reader, stdout io.Writer, args ...string) error {
	var stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, g.program, slices.Concat(g.flags, args)...)
	cmd.Dir = g.dir
	cmd.Env = g.env
	cmd.Stdin = stdin
	cmd.Stdout = stdout
	cmd.Stderr = &stderr
	// Git removes its lock files on SIGTERM.
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) }
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: g.ownGroup}
	cmd.WaitDelay = g.waitDelay
	err := cmd.Run()
	switch {
	case err == nil || errors.Is(err, exec.ErrWaitDelay):
		return nil
	case ctx.Err() != nil:
		return ctx.Err()
	}
	return fmt.Errorf("git %s: %w: %s", args[0], err, text.Head(strings.TrimSpace(stderr.String()), 4000))
}

// produce runs git on what write produces, and returns its output.
func (g git) produce(ctx context.Context, write func(*bufio.Writer) error, args ...string) (string, error) {
	reader, writer := io.Pipe()
	var writing errgroup.Group
	writing.Go(func() error {
		defer writer.Close()
		buffered := bufio.NewWriterSize(writer, 64<<10)
		if err := write(buffered); err != nil {
			return err
		}
		return buffered.Flush()
	})
	out, err := g.feed(ctx, reader, args...)
	reader.Close()
	if cause := writing.Wait(); cause != nil && !errors.Is(cause, io.ErrClosedPipe) {
		return "", cause
	}
	return out, err
}

// stream runs git on an input, and returns its output as it comes. That ends with git's error, if it fails.
func (g git) stream(ctx context.Context, input string, args ...string) (output *bufio.Reader, stop func()) {
	reader, writer := io.Pipe()
	var running sync.WaitGroup
	running.Go(func() { writer.CloseWithError(g.pipe(ctx, strings.NewReader(input), writer, args...)) })
	return bufio.NewReaderSize(reader, 64<<10), func() {
		reader.Close()
		running.Wait()
	}
}

// blobs calls each with the content of every id, in order.
func (g git) blobs(ctx context.Context, ids []string, each func(i int, content io.Reader) error) error {
	if len(ids) == 0 {
		return nil
	}
	stream, stop := g.stream(ctx, strings.Join(ids, "\n")+"\n", "cat-file", "--batch", "--buffer")
	defer stop()
	for i, id := range ids {
		header, err := stream.ReadString('\n')
		if err != nil {
			return err
		}
		content := &io.LimitedReader{R: stream}
		if _, err := fmt.Sscanf(strings.TrimPrefix(header, id), " blob %d", &content.N); err != nil {
			return fmt.Errorf("read stored file: %s", strings.TrimSpace(header))
		}
		if err := each(i, content); err != nil {
			return err
		}
		// This also fails if the content ended early.
		if _, err := stream.Discard(int(content.N) + 1); err != nil {
			return err
		}
	}
	return nil
}

// contents returns the content of each version that is a file, by id.
func (g git) contents(ctx context.Context, versions ...version) (map[string]string, error) {
	var ids []string
	for _, v := range versions {
		if v.asFile().exists() {
			ids = append(ids, v.ID)
		}
	}
	contents := map[string]string{}
	return contents, g.blobs(ctx, ids, func(i int, content io.Reader) error {
		data, err := io.ReadAll(content)
		contents[ids[i]] = string(data)
		return err
	})
}

// hashObject writes an object and returns its id.
func (g git) hashObject(ctx context.Context, content string, flags ...string) (string, error) {
	out, err := g.feed(ctx, strings.NewReader(content), append([]string{"hash-object", "-w", "--stdin"}, flags...)...)
	return strings.TrimSpace(out), err
}

func exitCode(err error) int {
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		return exit.ExitCode()
	}
	return -1
}

// records splits the output of a command run with -z.
func records(out string) []string {
	all := strings.Split(out, "\x00")
	return all[:len(all)-1]
}

// Git runs git in dir with the user's configuration, but with none of the variables that would redirect it.
func Git(ctx context.Context, dir string, env []string, stdin io.Reader, stdout io.Writer, args ...string) error {
	g, err := userGit(dir, env)
	if err != nil {
		return err
	}
	// A partial clone would otherwise download what it lacks, into the user's .git.
	return g.withEnv("GIT_NO_LAZY_FETCH=1").pipe(ctx, stdin, stdout, args...)
}

// copyTo writes a file's version to another repository through hash-object, whose flags say how to convert it.
func (g git) copyTo(ctx context.Context, to git, v version, flags ...string) (version, error) {
	content, err := g.run(ctx, "cat-file", "blob", v.ID)
	if err == nil {
		v.ID, err = to.hashObject(ctx, content, flags...)
	}
	return v, err
}
