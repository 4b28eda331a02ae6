import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.calcite.rel.RelNode;
import org.apache.flink.shaded.jackson2.com.fasterxml.jackson.databind.JsonNode;
import org.apache.flink.shaded.jackson2.com.fasterxml.jackson.databind.ObjectMapper;
import org.apache.flink.table.annotation.DataTypeHint;
import org.apache.flink.table.annotation.FunctionHint;
import org.apache.flink.table.api.EnvironmentSettings;
import org.apache.flink.table.api.Table;
import org.apache.flink.table.api.TableEnvironment;
import org.apache.flink.table.functions.TableFunction;
import org.apache.flink.table.planner.operations.PlannerQueryOperation;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.table.types.logical.utils.LogicalTypeChecks;
import org.apache.flink.table.utils.EncodingUtils;
import org.apache.flink.types.Row;

/**
 * Answers each line {"tables": {name: definition}, "sql": text} with a line that holds the query's
 * columns and fields, each with its type and origins, or Flink's objection. It runs nothing and
 * opens no socket.
 */
public class Planner {
  /** A table function for queries to call. */
  @FunctionHint(output = @DataTypeHint("ROW<word STRING, size INT>"))
  public static class Words extends TableFunction<Row> {
    public void eval(String... texts) {}
  }

  private final TableEnvironment flink =
      TableEnvironment.create(EnvironmentSettings.inStreamingMode());
  private final Map<String, String> definitions = new HashMap<>();

  public static void main(String[] arguments) throws Exception {
    var json = new ObjectMapper();
    var planner = new Planner();
    planner.flink.createTemporarySystemFunction("split_words", new Words());
    var input = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
    for (String line; (line = input.readLine()) != null; ) {
      System.out.writeBytes(json.writeValueAsBytes(planner.answer(json.readTree(line))));
      System.out.println();
    }
  }

  private Map<String, Object> answer(JsonNode request) {
    Table query;
    try {
      request.get("tables").properties().forEach(t -> define(t.getKey(), t.getValue().asText()));
      query = flink.sqlQuery(request.get("sql").asText());
    } catch (RuntimeException | AssertionError objection) {
      return Map.of("objection", objection.toString());
    }
    RelNode plan = ((PlannerQueryOperation) query.getQueryOperation()).getCalciteTree();
    var narrow = new Origins.Value(Set.of(), new Origins(true).of(plan));
    var wide = new Origins.Value(Set.of(), new Origins(false).of(plan));
    LogicalType row = query.getResolvedSchema().toSourceRowDataType().getLogicalType();
    return Map.of("columns", fields(row, narrow, wide));
  }

  /** Describes the fields of a type, past any array or map. */
  private static List<Object> fields(LogicalType type, Origins.Value narrow, Origins.Value wide) {
    var children = type.getChildren();
    if (!(type instanceof RowType row)) {
      return children.isEmpty() ? List.of() : fields(children.get(children.size() - 1), narrow, wide);
    }
    List<Object> result = new ArrayList<>();
    for (int i = 0; i < children.size(); i++) {
      LogicalType field = children.get(i);
      result.add(
          Map.of(
              "name", row.getFieldNames().get(i),
              "type", text(field),
              "is_rowtime", LogicalTypeChecks.canBeTimeAttributeType(field)
                  && LogicalTypeChecks.isRowtimeAttribute(field),
              "least", narrow.fields().get(i).own(),
              "most", wide.fields().get(i).all(),
              "fields", fields(field, narrow.fields().get(i), wide.fields().get(i))));
    }
    return result;
  }

  /** Prints a type without nullability, time attributes and the descriptions of fields. */
  private static String text(LogicalType type) {
    List<String> members = new ArrayList<>();
    for (LogicalType child : type.getChildren()) {
      String name = type instanceof RowType row ? row.getFieldNames().get(members.size()) : null;
      members.add((name == null ? "" : EncodingUtils.escapeIdentifier(name) + " ") + text(child));
    }
    return members.isEmpty()
        ? type.copy(true).asSummaryString().replaceAll(" \\*[A-Z]+\\*", "")
        : "%s<%s>".formatted(type.getTypeRoot(), String.join(", ", members));
  }

  private void define(String table, String definition) {
    if (!definition.equals(definitions.get(table))) {
      definitions.remove(table);
      flink.dropTemporaryTable(table);
      flink.executeSql(
          "CREATE TEMPORARY TABLE %s (%s) WITH ('connector' = 'datagen')"
              .formatted(table, definition));
      definitions.put(table, definition);
    }
  }
}
