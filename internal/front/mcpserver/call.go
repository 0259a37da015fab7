package mcpserver

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"bungyo/internal/base/text"
	"bungyo/internal/event"
	"bungyo/internal/front/report"
)

const (
	// heartbeat is the longest silence, for clients that give up on a call that makes no progress.
	heartbeat = 15 * time.Second
	// framing is the room that a result leaves for its id and for the line about the rest.
	framing = 256
)

// A call is one request of the client's, waiting on a job.
type call struct {
	session *servedSession
	client  *client
	req     *mcp.CallToolRequest
	began   time.Time
	events  chan event.Event
	beats   float64
}

func reply(text string, isError bool, images ...event.Image) *mcp.CallToolResult {
	content := []mcp.Content{&mcp.TextContent{Text: text}}
	for _, image := range images {
		content = append(content, &mcp.ImageContent{MIMEType: image.MediaType, Data: image.Data})
	}
	return &mcp.CallToolResult{Content: content, IsError: isError}
}

// await returns a job's result or, when the client can wait no longer, its id.
func (c *call) await(ctx context.Context, j *job) *mcp.CallToolResult {
	deadline := time.After(c.client.limits(c.req).time - time.Since(c.began))
	beat := time.Tick(heartbeat)
	for line := "working"; ctx.Err() == nil; {
		if !j.running() {
			return c.collect(j, "")
		}
		select {
		case <-ctx.Done():
		case <-j.done:
		case <-deadline:
			return reply(fmt.Sprintf("id: %s\nStill running (%s). Call wait with this id.", c.idOf(j), line), false)
		case <-c.session.questions.unsent:
			if asked := c.session.questions.open.Load(); asked != nil {
				state := fullID(c.session.name(), j.call.ID) + " " + asked.id
				return &mcp.CallToolResult{InputRequests: mcp.InputRequestMap{answerKey: asked.params}, RequestState: state}
			}
		case <-beat:
			c.progress(ctx, line)
		case e := <-c.events:
			if e.Delegation == c.session.delegationOf(j) {
				line = report.StatusLine(e)
				c.progress(ctx, line)
			}
		}
	}
	if !c.client.gaveUp(c.req, time.Since(c.began)) {
		j.stop()
	}
	return reply("The call was given up.", true)
}

func (c *call) progress(ctx context.Context, line string) {
	if token := c.req.Params.GetProgressToken(); token != nil {
		c.beats++
		// If the client is gone, ctx ends too.
		_ = c.req.Session.NotifyProgress(ctx, &mcp.ProgressNotificationParams{ProgressToken: token, Progress: c.beats, Message: line})
	}
}

func (c *call) idOf(j *job) string {
	return fullID(c.session.name(), cmp.Or(c.session.delegationOf(j), j.call.ID))
}

// collect returns a finished job's result or, if the client would cut that short, its next part.
// A refusal, if there is one, says why the client gets this in place of what it called for.
func (c *call) collect(j *job, refusal string) *mcp.CallToolResult {
	s, limits := c.session, c.client.limits(c.req)
	s.mu.Lock()
	defer s.mu.Unlock()
	head, warnings := refusal, text.Head(s.server.feed.takeWarnings(), limits.bytes/8)
	delegated := s.delegationOf(j) != ""
	isError := j.result.IsError || refusal != ""
	if delegated {
		head += "id: " + c.idOf(j) + "\n"
	}
	s.forget(j)
	part := limits.fit(j.result.Text[j.sent:], len(warnings)+framing)
	j.sent += len(part)
	if j.sent < len(j.result.Text) {
		s.live = append(s.live, j)
		return reply(fmt.Sprintf("%s%s\n[Call wait with id %s for the rest.]%s", head, part, c.idOf(j), warnings), isError)
	}
	j.sent = 0
	if !j.result.Receipt.Collected && !j.result.IsError && delegated { // only a delegation's results are asked after
		j.result.Receipt.Collected = true
		if err := s.run.SaveReceipt(j.call, j.result.Receipt); err != nil {
			warnings += "\n" + err.Error()
		}
	}
	return reply(head+part+warnings, isError, j.result.Images...)
}
