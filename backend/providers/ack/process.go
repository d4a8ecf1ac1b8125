package ack

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os/exec"
	"runtime"
	"slices"
	"strings"

	"github.com/kballard/go-shellquote"

	"pooldeck/backend/internal/spawn"
	"pooldeck/backend/internal/wire"
)

const mostPrograms = 4

// processKeys lays what a profile's command prints over the profile, and
// follows the result by its mode, as the CLI does.
func (c *client) processKeys(ctx context.Context, from session, step profile) (keys, error) {
	from.programs++
	if from.programs > mostPrograms {
		return keys{}, errors.New("process_command leads in a circle of External profiles")
	}
	words, err := splitCommand(step.Process, runtime.GOOS)
	if err != nil {
		return keys{}, err
	}
	output, err := runProgram(ctx, words, c.conn.LendsTerminal)
	if err != nil {
		return keys{}, fmt.Errorf("process_command failed: %w", err)
	}
	var printed profile
	if json.Unmarshal(output, &printed) != nil {
		return keys{}, errors.New("process_command did not print a JSON profile")
	}
	// Keys that the profile or the variables hold must not stand in for those that the program failed to give.
	printed = printed.cleaned()
	if printed.KeyID == "" && slices.Contains([]string{"", modeKeys, modeToken}, printed.Mode) {
		return keys{}, errors.New("process_command printed no access_key_id, and no mode that does without one")
	}
	step.Process = ""
	if printed.KeyID != "" {
		step.Secret, step.Token, step.keysLent = "", "", true
	}
	_ = json.Unmarshal(output, &step) // it has just been decoded
	step.Mode = printed.withMode().Mode
	steps, err := from.file.chain(step.cleaned())
	if err != nil {
		return keys{}, err
	}
	return c.keysThrough(ctx, from, steps)
}

// splitCommand takes quotes as a shell does. On Windows a backslash is part of a path.
func splitCommand(command, system string) ([]string, error) {
	if system == "windows" {
		command = strings.ReplaceAll(command, `\`, "\x00")
	}
	words, err := shellquote.Split(strings.TrimSpace(command))
	if err != nil {
		return nil, errors.New("process_command has an open quote, or ends in a backslash")
	}
	if len(words) == 0 {
		return nil, errors.New("process_command is empty")
	}
	for i := range words {
		words[i] = strings.ReplaceAll(words[i], "\x00", `\`)
	}
	return words, nil
}

func runProgram(ctx context.Context, words []string, mayPrompt bool) ([]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, wire.CallTimeout)
	defer cancel()
	program := exec.CommandContext(ctx, words[0], words[1:]...)
	spawn.Login(program, mayPrompt)
	return program.Output()
}
