package mcpserver

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"math"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"bungyo/internal/base/lazy"
	"bungyo/internal/base/text"
)

const (
	// Most clients give a call 60 s. Some cut a result at 10,000 tokens or 2,000
	// lines, which would hide part of a diff from its reviewer.
	usualTimeout     = 50 * time.Second
	usualResultBytes = 32 << 10
	usualResultLines = 1900
	leastTimeout     = time.Second

	// Claude Code gives a call about 28 h, but only 30 min without progress.
	claudeName          = "claude-code"
	claudeTimeout       = 12 * time.Hour
	claudeSilentTimeout = 25 * time.Minute
	claudeResultBytes   = 64 << 10

	requestHeader = "Request"
)

// A client is the other end of the connection, and what is known of its limits.
type client struct {
	mcp.Transport
	mcp.Connection
	// wait and resultBytes are the user's settings, or 0.
	wait        time.Duration
	resultBytes int

	timedOut sync.Map     // the requests that it cancelled for being slow
	allowed  atomic.Int64 // how long it was seen to allow a call, or 0
}

func clientName(req *mcp.CallToolRequest) string {
	if info := req.ClientInfo(); info != nil {
		return info.Name
	}
	return ""
}

// limits say how long a call may take, and how much its result may hold.
type limits struct {
	time         time.Duration // each wait costs the client a turn, so it is as long as is safe
	bytes, lines int
}

func (c *client) limits(req *mcp.CallToolRequest) limits {
	known := limits{usualTimeout, usualResultBytes, usualResultLines}
	if clientName(req) == claudeName {
		known = limits{claudeTimeout, claudeResultBytes, math.MaxInt32}
		if req.Params.GetProgressToken() == nil {
			known.time = claudeSilentTimeout
		}
	}
	known.time = cmp.Or(c.wait, known.time)
	known.bytes = cmp.Or(c.resultBytes, known.bytes)
	if allowed := time.Duration(c.allowed.Load()); allowed > 0 {
		known.time = min(known.time, max(allowed*3/4, leastTimeout))
	}
	return known
}

// fit returns as much of a result as the client takes at once, if spare bytes are kept free. It ends on a line if it can.
func (l limits) fit(result string, spare int) string {
	part := text.Head(result, l.bytes-spare)
	if lines := strings.SplitAfter(part, "\n"); len(lines) > l.lines {
		return strings.Join(lines[:l.lines], "")
	}
	if end := strings.LastIndexByte(part, '\n'); len(part) < len(result) && end > len(part)/2 {
		return part[:end+1]
	}
	return part
}

// gaveUp reports whether a call was cancelled by a timeout rather than by the user, and learns from one that was.
func (c *client) gaveUp(req *mcp.CallToolRequest, after time.Duration) bool {
	_, timedOut := c.timedOut.LoadAndDelete(req.Extra.Header.Get(requestHeader))
	if timedOut {
		c.allowed.Store(int64(after))
	}
	return timedOut
}

// Connect implements [mcp.Transport].
func (c *client) Connect(ctx context.Context) (_ mcp.Connection, err error) {
	c.Connection, err = c.Transport.Connect(ctx)
	return c, err
}

var timeoutReason = lazy.Regexp(`(?i)time[d ]*out|deadline`)

// Read implements [mcp.Connection]. The SDK tells a handler neither its request's
// id nor why it was cancelled, so both are noted here on their way in.
func (c *client) Read(ctx context.Context) (jsonrpc.Message, error) {
	message, err := c.Connection.Read(ctx)
	if req, ok := message.(*jsonrpc.Request); ok {
		req.Extra = &mcp.RequestExtra{Header: http.Header{requestHeader: {fmt.Sprint(req.ID.Raw())}}}
		var cancel mcp.CancelledParams
		if req.Method == "notifications/cancelled" && json.Unmarshal(req.Params, &cancel) == nil && timeoutReason().MatchString(cancel.Reason) {
			if id, err := jsonrpc.MakeID(cancel.RequestID); err == nil {
				c.timedOut.Store(fmt.Sprint(id.Raw()), true)
			}
		}
	}
	return message, err
}
