package sandbox

import (
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"time"
)

// Start is [New] with each cloud, and the chat, served on a free port of 127.0.0.1.
func Start(dir string, options Options) (_ *Sandbox, err error) {
	listeners, urls := map[string]net.Listener{}, map[string]string{}
	defer func() {
		if err != nil {
			for _, listener := range listeners {
				_ = listener.Close()
			}
		}
	}()
	for _, name := range options.servers() {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			return nil, fmt.Errorf("the sandbox cannot listen on 127.0.0.1: %w", err)
		}
		listeners[name], urls[name] = listener, "http://"+listener.Addr().String()
	}
	s, err := assemble(dir, options, urls)
	if err != nil {
		return nil, err
	}
	for name, listener := range listeners {
		server := &http.Server{
			Handler: s.handlerOf(name), ReadHeaderTimeout: time.Minute,
			// The default would write over the console.
			ErrorLog: slog.NewLogLogger(slog.Default().Handler(), slog.LevelError),
		}
		s.servers = append(s.servers, server)
		go func() { _ = server.Serve(listener) }()
	}
	return s, nil
}

// Close stops the servers. It leaves the directory to whoever made it.
func (s *Sandbox) Close() {
	for _, server := range s.servers {
		_ = server.Close()
	}
}
