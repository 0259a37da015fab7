package mcpserver

import (
	"cmp"
	"context"
	"fmt"
	"slices"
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
	beats   float64
}

// await returns a job's result or, when the client can wait no longer, its id.
func (c *call) await(ctx context.Context, j *job, events <-chan event.Event) reply {
	deadline := time.NewTimer(c.client.timeout(c.req) - time.Since(c.began))
	defer deadline.Stop()
	beat := time.NewTicker(heartbeat)
	defer beat.Stop()
	for line := "working"; ctx.Err() == nil; {
		if !j.running() {
			return c.collect(j)
		}
		select {
		case <-ctx.Done():
		case <-j.done:
		case <-deadline.C:
			return reply{text: fmt.Sprintf("id: %s\nStill running (%s). Call wait with this id.", c.idOf(j), line)}
		case asked := <-c.session.questions.unsent:
			if asked == c.session.questions.open.Load() {
				return reply{question: asked.result(fullID(c.session.name(), j.call.ID))}
			}
		case <-beat.C:
			c.progress(ctx, line)
		case e := <-events:
			if e.Delegation == c.session.delegationOf(j) {
				line = report.StatusLine(e)
				c.progress(ctx, line)
			}
		}
	}
	if c.client.gaveUp(c.req, time.Since(c.began)) {
		return reply{text: fmt.Sprintf("id: %s\nThe call timed out, and its job goes on.", c.idOf(j)), isError: true}
	}
	j.stop()
	return reply{text: fmt.Sprintf("id: %s\nCancelled.", c.idOf(j)), isError: true}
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
func (c *call) collect(j *job) reply {
	c.session.mu.Lock()
	defer c.session.mu.Unlock()
	head, warnings := "", text.Head(c.session.server.feed.takeWarnings(), c.client.limit(c.req)/8)
	if c.session.delegationOf(j) != "" {
		head = "id: " + c.idOf(j) + "\n"
	}
	c.session.forget(j)
	rest := j.result.Text[j.sent:]
	part := c.client.fit(c.req, rest, len(warnings)+framing)
	if len(part) < len(rest) {
		j.sent += len(part)
		c.session.live = append(c.session.live, j)
		return reply{
			text:    fmt.Sprintf("%s%s\n[Call wait with id %s for the rest.]%s", head, part, c.idOf(j), warnings),
			isError: j.result.IsError,
		}
	}
	j.sent = 0
	if !j.result.Receipt.Collected && !j.result.IsError && head != "" { // only a delegation's results are asked after
		j.result.Receipt.Collected = true
		if err := c.session.run.SaveReceipt(j.call, j.result.Receipt); err != nil {
			warnings += "\n" + err.Error()
		}
	}
	return reply{text: head + part + warnings, images: j.result.Images, isError: j.result.IsError}
}

func cost(bill event.Bill) string {
	if slices.ContainsFunc(bill.Lines, func(l event.BillLine) bool { return l.Subscription }) {
		return report.Dollars(bill.CostUSD) + " at list prices"
	}
	return report.Dollars(bill.CostUSD)
}
