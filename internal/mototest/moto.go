//go:build integration

// Package mototest runs moto, an AWS simulator that was not written here, on loopback.
package mototest

import (
	"net"
	"net/http"
	"os/exec"
	"strconv"
	"testing"
	"time"
)

// Start returns moto's URL once it answers, and stops it when the test ends.
func Start(t testing.TB) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	port := strconv.Itoa(listener.Addr().(*net.TCPAddr).Port)
	_ = listener.Close()
	moto := exec.Command("moto_server", "-H", "127.0.0.1", "-p", port)
	if err := moto.Start(); err != nil {
		t.Fatalf("%v; install moto, flask and flask-cors, and put moto_server on PATH", err)
	}
	t.Cleanup(func() {
		_ = moto.Process.Kill()
		_ = moto.Wait()
	})
	address := "http://127.0.0.1:" + port
	for deadline := time.Now().Add(3 * time.Minute); time.Now().Before(deadline); time.Sleep(200 * time.Millisecond) {
		if response, err := http.Get(address + "/moto-api/data.json"); err == nil {
			_ = response.Body.Close()
			return address
		}
	}
	t.Fatal("moto did not start")
	return ""
}
