package mcpserver

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"regexp"
	"sync"
	"sync/atomic"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"
)

const (
	// Most clients give a call 60 s, and opencode cuts a result at 50 KB.
	usualPatience    = 50 * time.Second
	usualResultBytes = 40 << 10

	// Claude Code gives a call about 28 h, but only 30 min without progress.
	claudeName           = "claude-code"
	claudePatience       = 12 * time.Hour
	claudeSilentPatience = 25 * time.Minute
	claudeResultBytes    = 64 << 10

	requestHeader = "Request"
)

// A client is the host's end of the connection, and what is known of its limits.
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

// patience returns how long a call may take. Each wait costs the host a turn, so it is as long as is safe.
func (c *client) patience(req *mcp.CallToolRequest) time.Duration {
	known := usualPatience
	if clientName(req) == claudeName {
		if known = claudePatience; req.Params.GetProgressToken() == nil {
			known = claudeSilentPatience
		}
	}
	known = cmp.Or(c.wait, known)
	return min(known, cmp.Or(time.Duration(c.allowed.Load())*3/4, known))
}

// limit returns the most bytes that one result may hold.
func (c *client) limit(req *mcp.CallToolRequest) int {
	if clientName(req) == claudeName {
		return cmp.Or(c.resultBytes, claudeResultBytes)
	}
	return cmp.Or(c.resultBytes, usualResultBytes)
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

var timeoutReason = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?i)time[d ]*out|deadline`) })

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
