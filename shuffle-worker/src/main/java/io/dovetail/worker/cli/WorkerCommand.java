package io.dovetail.worker.cli;

import io.dovetail.api.BadSettingException;
import io.dovetail.worker.common.StartupException;
import io.dovetail.worker.config.Setting;
import io.dovetail.worker.config.WorkerSettings;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Model.OptionSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;

@Command(
        name = "worker",
        description = "Stores and serves shuffle data until it gets SIGTERM or is drained.",
        customSynopsis = "dovetail worker --dir=DIR... [OPTION]...",
        footer = {
            "",
            "Each setting is also a variable, as DOVETAIL_HTTP_PORT, and a key in the file, as http-port. "
                    + "A flag wins over a variable, and that over the file."
        })
final class WorkerCommand extends Subcommand {

    @Option(
            names = WorkerSettings.FILE_FLAG,
            paramLabel = "FILE",
            description = "A YAML file of settings. Default: the one that " + WorkerSettings.FILE_VARIABLE + " names.")
    private @Nullable String file;

    @Option(names = "--show-settings", description = "Print the settings in effect and their origins, and exit.")
    private boolean showSettings;

    /** The command, with a flag for each setting. The flags only collect text, which {@link WorkerSettings} parses. */
    static CommandLine create() {
        CommandLine command = new CommandLine(new WorkerCommand());
        for (Setting setting : Setting.ALL) {
            OptionSpec declared = setting.option();
            String more = (declared.isMultiValue() ? " May be repeated." : "")
                    + (setting.valueText().isEmpty() ? "" : " Default: " + setting.valueText() + ".");
            OptionSpec.Builder option = OptionSpec.builder(setting.flag())
                    .paramLabel(declared.paramLabel())
                    .type(declared.isMultiValue() ? String[].class : String.class)
                    .description(declared.description()[0] + more);
            if (declared.typeInfo().isBoolean()) {
                option.arity("0..1").fallbackValue("true");
            }
            command.getCommandSpec().addOption(option.build());
        }
        return command;
    }

    @Override
    public Integer call() throws StartupException {
        WorkerSettings settings = settings();
        if (showSettings) {
            settings.describe().forEach(spec.commandLine().getOut()::println);
            return Exit.OK.code;
        }
        return new Daemon().run(settings.config()).code;
    }

    WorkerSettings settings() {
        Map<String, List<String>> flags = new HashMap<>();
        for (Setting setting : Setting.ALL) {
            List<String> values = spec.findOption(setting.flag()).stringValues();
            if (!values.isEmpty()) {
                flags.put(setting.key(), List.copyOf(values));
            }
        }
        try {
            return WorkerSettings.resolve(
                    flags, Main.environmentOf(spec), file, warning -> Main.complain(spec, warning));
        } catch (BadSettingException e) {
            throw new ParameterException(spec.commandLine(), e.getMessage());
        }
    }
}
