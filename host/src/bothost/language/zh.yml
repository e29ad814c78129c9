# Chinese. Messages are in simplified characters; traditional ones are understood too.
words:
  yes: [是, 是的, 好, 好的, 好啊, 对, 对的, 确认, 确定, 可以, 行, 同意, 没问题, 對, 確認, 確定, 沒問題]
  no: [否, 不, 不是, 不要, 不用, 不了, 不行, 不对, 不要了, 不用了, 不同意, 不對]
  cancel: [取消, 算了, 停止, 退出]
  skip: [跳过, 略过, 跳過, 略過]
  true: [开, 开启, 開, 開啟]
  false: [关, 关闭, 關, 關閉]
  polite: [请, 谢谢, 吧, 請, 謝謝]
  question_start: []
  question_end: [吗, 呢, 嗎]
  hesitation_start: []
  hesitation: [行吗, 可以吗, 好吗, 行嗎, 可以嗎, 好嗎]
  invitation: [问题, 留言, 反馈, 描述, 咨询, 問題, 反饋, 諮詢]

messages:
  yes: 是
  no: 否
  confirm: 确认执行吗？
  confirm_yes: 确认
  confirm_no: 取消
  did_you_mean: 您的意思是“{intent}”吗？
  cancelled: 已取消。
  internal_error: 抱歉，系统出了点问题，请重试。
  message_too_long: 消息太长了。
  busy: 当前消息过多，请稍后再试。
  cannot_answer: 抱歉，我暂时无法回答。
  unknown_answer: 抱歉，这个问题我不清楚。
  source: "来源: {citation}"
  page: 第 {page} 页
  taught_answers: 人工录入的回答

  invalid_answer: 抱歉，这个回答不符合要求。
  choose: 请选择：
  choose_or_cancel: 请选择其中一项，或发送 {cancel} 取消。
  skip_for_default: （发送 {skip} 使用默认值：{default}）
  skip_optional: （发送 {skip} 可跳过此项。）
  field_error: "{field}：{error}"
  required: 此项为必填项。
  not_yes_or_no: 请回答“是”或“否”。
  not_a_number: 请输入数字。
  too_small: 不能小于 {min}。
  too_large: 不能大于 {max}。
  too_long: 不能超过 {max} 个字符。
  not_a_choice: 请从以下选项中选择：{choices}。
  not_a_file: 请发送文件或文件链接。
  too_many_files: 最多只能发送 {max} 个文件。

  workflow_failed: 抱歉，流程中有一步执行失败。
  workflow_changed: 流程已更新，请重新开始。
  workflow_too_deep: 流程已停止：嵌套超过了 {limit} 层。
  workflow_too_long: 流程已停止：已达到 {limit} 步的上限。
  workflow_disconnected: 流程已停止：连接已断开。
