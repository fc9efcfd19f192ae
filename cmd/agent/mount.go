package main

import (
	"github.com/spf13/cobra"

	"sync-agent/cmd/internal/cli"
)

func mountCommand(*cli.App) *cobra.Command { return &cobra.Command{Use: "mount", Hidden: true} }
