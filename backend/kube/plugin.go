package kube

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"time"

	authv1 "k8s.io/client-go/pkg/apis/clientauthentication/v1"
	"k8s.io/client-go/rest"

	"pooldeck/backend"
	"pooldeck/backend/internal/wire"
)

// pluginSession runs a kubeconfig's exec plugin. client-go would hand it the
// terminal's stderr and wait for it for ever.
func pluginSession(ctx context.Context, config *rest.Config) (session, error) {
	status, err := runPlugin(ctx, config)
	if err != nil {
		return session{}, &backend.Error{
			Kind:    backend.KindLogin,
			Message: fmt.Sprintf("the kubeconfig's login command %s failed: %v", config.ExecProvider.Command, err),
			Remedy:  "run kubectl with this context once, to log in or to see why",
		}
	}
	granted := session{config: rest.CopyConfig(config)}
	granted.config.ExecProvider = nil
	granted.config.BearerToken = status.Token
	if status.ClientKeyData != "" {
		granted.config.CertData, granted.config.KeyData = []byte(status.ClientCertificateData), []byte(status.ClientKeyData)
	}
	if status.ExpirationTimestamp != nil {
		granted.expires = status.ExpirationTimestamp.Time
	}
	return granted, nil
}

func runPlugin(ctx context.Context, config *rest.Config) (*authv1.ExecCredentialStatus, error) {
	question, err := pluginQuestion(config)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, wire.CallTimeout)
	defer cancel()
	plugin := config.ExecProvider
	cmd := exec.CommandContext(ctx, plugin.Command, plugin.Args...)
	cmd.WaitDelay = time.Second
	cmd.Env = append(os.Environ(), "KUBERNETES_EXEC_INFO="+string(question))
	for _, variable := range plugin.Env {
		cmd.Env = append(cmd.Env, variable.Name+"="+variable.Value)
	}
	leaveTerminal(cmd)

	output, err := cmd.Output()
	if ctx.Err() != nil {
		return nil, errors.New("it did not answer in time")
	}
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		complaint := strings.TrimSpace(string(exit.Stderr))
		return nil, fmt.Errorf("%w: %.300s", exit, complaint[strings.LastIndexByte(complaint, '\n')+1:])
	}
	if err != nil && !errors.Is(err, exec.ErrWaitDelay) {
		return nil, err
	}
	var answer authv1.ExecCredential
	if json.Unmarshal(output, &answer) != nil || answer.Status == nil || answer.Status.Token+answer.Status.ClientKeyData == "" {
		return nil, errors.New("it printed no credential")
	}
	return answer.Status, nil
}

// pluginQuestion has the same shape in every version of the protocol.
func pluginQuestion(config *rest.Config) ([]byte, error) {
	var question authv1.ExecCredential
	question.APIVersion, question.Kind = config.ExecProvider.APIVersion, "ExecCredential"
	if config.ExecProvider.ProvideClusterInfo {
		cluster, err := rest.ConfigToExecCluster(config)
		if err != nil {
			return nil, err
		}
		question.Spec.Cluster = &authv1.Cluster{}
		if err := authv1.Convert_clientauthentication_Cluster_To_v1_Cluster(cluster, question.Spec.Cluster, nil); err != nil {
			return nil, err
		}
	}
	return json.Marshal(question)
}
