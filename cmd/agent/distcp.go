package main

import (
	"github.com/spf13/cobra"

	"sync-agent/cmd/internal/cli"
)

func distcpCommand(*cli.App) *cobra.Command { return &cobra.Command{Use: "distcp", Hidden: true} }
