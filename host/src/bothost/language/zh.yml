# Chinese. Messages are in simplified characters; traditional ones are understood too.
words:
  yes: [是, 是的, 好, 好的, 好啊, 对, 对的, 确认, 确定, 可以, 行, 同意, 没问题, 對,
    確認, 確定, 沒問題, 没错, 正确, 嗯, 嗯嗯, 当然, 是啊, 对啊, 好呀, 行啊, 是这样, 就这样,
    就是这样, 可以的, 要的, 确认无误, 沒錯, 正確, 當然, 就這樣, 接受]
  after_yes: [就, 这个, 这样, 那, 了, 的, 都, 你, 我, 帮, 麻烦, 发, 寄, 到, 提交,
    执行, 继续, 這個, 這樣, 發, 執行, 繼續]
  no: [否, 不, 不是, 不要, 不用, 不了, 不行, 不对, 不要了, 不用了, 不同意, 不對, 不可以,
    不需要, 先不要, 错了, 錯了, 拒绝, 拒絕]
  cancel: [取消, 算了, 停止, 退出, 不办了, 不弄了, 不订了, 不买了, 不想要了, 不用了, 不要了,
    放弃, 不辦了, 放棄]
  skip: [跳过, 略过, 跳過, 略過, 不想说, 不填, 不方便说, 下一个, 不想說]
  true: [开, 开启, 開, 開啟]
  false: [关, 关闭, 關, 關閉]
  polite: [请, 谢谢, 吧, 請, 謝謝, 麻烦了, 多谢, 谢谢你, 啊, 呀, 多謝]
  back: [返回, 上一步, 上一个问题, 上一题, 后退, 退回上一步, 回到上一步, 撤销, 上一個問題, 後退]
  human: [人工, 人工客服, 人工服务, 真人, 客服, 工作人员, 人工服務, 工作人員]
  contact: [找, 转, 转接, 接, 联系, 说话, 聊, 轉, 轉接, 聯繫]
  also_an_answer: [不想要了, 不用了, 不要了, 工作人员, 工作人員]
  correction: [改成, 改为, 改到, 换成, 改, 修改, 更正, 应该是, 我是说, 我说的是, 改為,
    換成, 應該是, 我是說]
  second_thought: [其实, 抱歉, 不好意思, 对不起, 等等, 等一下, 说错了, 写错了, 填错了,
    还是, 其實, 對不起, 說錯了, 還是]
  doubt: [问题, 不, 没, 别, 除了, 但, 或, 错, 一会, 一点, 一些, 沒, 別, 錯, 一會, 一點]
  filler: [了, 我, 我们, 你, 的, 是, 要, 想, 需要, 给, 帮, 把, 和, 跟, 能, 可以,
    就, 那, 这个, 那个, 个, 位, 件, 在, 选, 大概, 左右, 一下, 哦, 嗯, 先, 号码, 我們,
    給, 幫, 這個, 個, 選, 邮箱, 郵箱, 有, 大约, 一共, 用]
  refusal: [不想, 不要, 不用, 不需要, 不订, 退订, 退掉, 去不了, 来不了]
  negation: [不, 不要, 不用, 没, 没有, 别, 勿, 沒, 沒有, 別]
  no_negation: [不错, 不过, 对不起, 不好意思, 差不多, 不知道, 不能, 不了, 不到, 没问题, 没关系, 别的,
    别人, 别忘, 不要忘, 特别, 区别, 级别, 类别, 性别, 分别, 识别, 不錯, 不過, 對不起, 沒問題, 沒關係,
    別的, 特別]
  until: [到, 至]
  people: [人, 位, 口, 名]
  duration: [分钟, 小时, 天, 晚, 周, 星期, 月, 年]
  name: [姓名, 名字, 称呼, 稱呼]
  introduction: [我叫, 叫我, 我姓, 免贵姓, 名字是, 名字叫, 名字写, 姓名是, 名字改成]
  question_start: []
  question_end: [吗, 呢, 嗎, 哪里, 哪儿, 在哪, 多少, 多少钱, 什么, 怎么走, 怎么样, 哪裡, 什麼]
  hesitation_start: []
  hesitation: [行吗, 可以吗, 好吗, 行嗎, 可以嗎, 好嗎]
  invitation: [问题, 留言, 反馈, 描述, 咨询, 問題, 反饋, 諮詢]

messages:
  yes: 是
  no: 否
  confirm: 确认执行吗？
  confirm_yes: 确认
  confirm_no: 取消
  confirm_cancelled: 好的，不执行了。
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
  cannot_skip: 需要这项信息才能继续。
  cannot_go_back: 没有可以返回的上一个问题。
  already_done: 这一步已经办理，无法再更改。
  corrected: 好的，已改为{value}。
  no_handoff: 抱歉，这里暂时无法转接人工。
  choose: 请选择：
  choose_or_cancel: 请选择其中一项，或发送 {cancel} 取消。
  skip_for_default: （发送 {skip} 使用默认值：{default}）
  skip_optional: （发送 {skip} 可跳过此项。）
  use_the_form: 请填写表单，或点击取消。
  field_error: "{field}：{error}"
  required: 此项为必填项。
  not_yes_or_no: 请回答“是”或“否”。
  not_a_number: 请输入数字。
  not_a_date: 请输入日期，例如 2030-12-31。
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

  anything_else: 还有什么可以帮您的吗？
  back_to: 我们回到“{name}”。
  go_on_with: 要继续“{name}”吗？
  which_of: 您指的是哪一项：{name}？
  switch_to: 现在转到“{name}”吗？
  finish_first: 我们先完成当前事项，再办理“{name}”。
  changed: 好的，已更改。
  stopped: 好的，已取消“{name}”。
  start_again: 抱歉，系统刚刚更新，之前的进度已失效，请重新开始。
  rephrase: 抱歉，我没听明白，可以换个说法吗？
  cannot_help: 抱歉，这件事我帮不上忙。
  handing_over: 正在为您转接人工客服。
  operator_joined: "{name} 已加入对话。"
  bot_is_back: 现在由机器人继续为您服务。
  nobody_came: 抱歉，目前没有空闲的人工客服。您可以稍后再试，或继续向我提问。
  change_it: 好的，我们来修改。
  are_you_satisfied: 您对我的服务满意吗？
  thanks_for_feedback: 感谢您的反馈。

  web_empty: 有什么可以帮您？
  web_message: 输入消息
  web_send: 发送
  web_conversation: 对话
  web_new_conversation: 新对话
  web_confirm_new: 要开始新对话吗？之后无法回到当前对话。
  web_cancel: 取消
  web_open: 打开聊天窗口
  web_close: 关闭聊天窗口
  web_unread: 有新消息
  web_you: 您
  web_writing: 正在输入…
  web_earlier: 查看更早的消息
  web_sources: 来源
  web_page: 页码
  web_data: 数据
  web_truncated: 回答已达到长度上限，内容不完整。
  web_rate_up: 有帮助
  web_rate_down: 没有帮助
  web_picture: 图片
  web_add_picture: 添加图片
  web_remove_picture: 移除图片
  web_show_picture: 显示图片，来自
  web_bad_picture: 该文件不是可以发送的图片。
  web_add_file: 添加文件
  web_remove_file: 移除 {name}
  web_file_link: 或粘贴链接
  web_uploading: 正在上传…
  web_bad_file: 无法读取此类文件。支持的类型：{kinds}。
  web_file_too_large: 单个文件不能超过 {max} MB。
  web_file_limit: 无法再添加文件。
  web_waiting: 正在等待人工客服…
  web_operator: 人工客服
  web_chatting_with: 正在与 {name} 对话
  web_sign_in: 请先登录再开始对话。
  web_unreachable: 无法连接服务器。
  web_retry: 重试
